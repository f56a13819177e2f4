import bpy

sonar = bpy.context.object.raymarch.sonar
scene = bpy.context.scene.raymarch

sonar.form = "CYLINDER"
sonar.color = (0.45, 0.9, 1.0)
sonar.use_trail_color = True
sonar.trail_color = (0.0, 0.2, 1.0)
sonar.amplitude = 2.0
sonar.glow = 2.5
sonar.blend_mode = "MIX"
sonar.exponent = 14.0
sonar.interval = 16.0
sonar.speed = 10.0
sonar.sweep_speed = 2.0944
sonar.range = 60.0
sonar.falloff = 0.35
sonar.hold = 0.0
sonar.fade = 0.0
sonar.angle = 1.0472
sonar.softness = 0.25
sonar.pattern = "CONTOURS"
sonar.pattern_spacing = 0.25
sonar.pattern_width = 0.07
sonar.pattern_strength = 1.5
sonar.line_of_sight = False
sonar.clearance = 0.3
scene.darkness = 0.0
