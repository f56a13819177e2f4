import bpy

sonar = bpy.context.object.raymarch.sonar
scene = bpy.context.scene.raymarch

sonar.form = "SPHERE"
sonar.color = (1.0, 0.3, 0.04)
sonar.use_trail_color = True
sonar.trail_color = (0.0, 0.45, 1.0)
sonar.amplitude = 0.7
sonar.glow = 3.0
sonar.blend_mode = "MIX"
sonar.exponent = 60.0
sonar.interval = 18.0
sonar.speed = 7.0
sonar.sweep_speed = 2.0944
sonar.range = 30.0
sonar.falloff = 0.3
sonar.hold = 0.0
sonar.fade = 0.0
sonar.angle = 1.0472
sonar.softness = 0.25
sonar.pattern = "DOTS"
sonar.pattern_spacing = 0.28
sonar.pattern_width = 0.045
sonar.pattern_strength = 2.5
sonar.line_of_sight = True
sonar.clearance = 0.3
scene.darkness = 0.92
