import bpy

sdf = bpy.context.object.raymarch.sdf

sdf.material = None
sdf.color = (0.8, 0.05, 0.04)
sdf.roughness = 0.3
sdf.metallic = 0.0
sdf.reflectivity = 0.0
sdf.transmission = 0.0
sdf.ior = 1.46
sdf.emission = 0.0
