import bpy

sdf = bpy.context.object.raymarch.sdf

sdf.material = None
sdf.color = (0.9, 0.9, 0.92)
sdf.roughness = 0.03
sdf.metallic = 1.0
sdf.reflectivity = 0.0
sdf.transmission = 0.0
sdf.ior = 1.5
sdf.emission = 0.0
