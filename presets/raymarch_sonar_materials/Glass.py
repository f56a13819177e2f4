import bpy

sdf = bpy.context.object.raymarch.sdf

sdf.material = None
sdf.color = (1.0, 1.0, 1.0)
sdf.roughness = 0.0
sdf.metallic = 0.0
sdf.reflectivity = 0.0
sdf.transmission = 1.0
sdf.ior = 1.5
sdf.emission = 0.0
