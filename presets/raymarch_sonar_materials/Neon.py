import bpy

sdf = bpy.context.object.raymarch.sdf

sdf.material = None
sdf.color = (1.0, 0.01, 0.15)
sdf.roughness = 0.3
sdf.metallic = 0.0
sdf.reflectivity = 0.0
sdf.transmission = 0.0
sdf.ior = 1.5
sdf.emission = 5.0
