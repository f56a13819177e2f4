"""Takes the picture where it is wanted. Each package imports only from those after it:

shots, check, wave_effects, viewport, live_mesh, native_sonar, native_shapes, layer, waves, ring_nodes, renders, nodes
"""
