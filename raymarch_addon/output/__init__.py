"""Where the picture goes. Each package imports only from those after it:

shots, check, viewport, native_sonar, native_shapes, layer, waves, renders, nodes
"""
