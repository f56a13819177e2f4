import bpy

sdf = bpy.context.object.raymarch.sdf

sdf.material = None
sdf.color = (0.95, 0.12, 0.2)
sdf.roughness = 0.15
sdf.metallic = 0.0
sdf.reflectivity = 0.0
sdf.transmission = 0.85
sdf.ior = 1.35
sdf.emission = 0.0
