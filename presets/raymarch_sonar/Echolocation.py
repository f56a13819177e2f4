import bpy

sonar = bpy.context.object.raymarch.sonar
scene = bpy.context.scene.raymarch

sonar.form = "SPHERE"
sonar.color = (0.8, 0.93, 1.0)
sonar.use_trail_color = True
sonar.trail_color = (0.12, 0.3, 0.75)
sonar.amplitude = 1.5
sonar.glow = 1.8
sonar.blend_mode = "MIX"
sonar.exponent = 26.0
sonar.interval = 9.0
sonar.speed = 7.0
sonar.sweep_speed = 2.0944
sonar.range = 22.0
sonar.falloff = 0.6
sonar.hold = 0.0
sonar.fade = 0.0
sonar.angle = 1.0472
sonar.softness = 0.25
sonar.pattern = "OUTLINES"
sonar.pattern_spacing = 0.25
sonar.pattern_width = 0.025
sonar.pattern_strength = 1.6
sonar.line_of_sight = True
sonar.clearance = 0.3
scene.darkness = 1.0
