import bpy

sdf = bpy.context.object.raymarch.sdf

sdf.material = None
sdf.color = (0.6, 0.33, 0.22)
sdf.roughness = 0.85
sdf.metallic = 0.0
sdf.reflectivity = 0.0
sdf.transmission = 0.0
sdf.ior = 1.3
sdf.emission = 0.0
