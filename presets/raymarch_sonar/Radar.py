import bpy

sonar = bpy.context.object.raymarch.sonar
scene = bpy.context.scene.raymarch

sonar.form = "SWEEP"
sonar.color = (0.35, 1.0, 0.3)
sonar.use_trail_color = True
sonar.trail_color = (0.0, 0.45, 0.04)
sonar.amplitude = 1.8
sonar.glow = 1.4
sonar.blend_mode = "MIX"
sonar.exponent = 9.0
sonar.interval = 1.2
sonar.speed = 1.5
sonar.sweep_speed = 2.0944
sonar.range = 12.0
sonar.falloff = 0.03
sonar.hold = 0.0
sonar.fade = 0.0
sonar.angle = 1.0472
sonar.softness = 0.25
sonar.pattern = "RANGE_RINGS"
sonar.pattern_spacing = 1.5
sonar.pattern_width = 0.05
sonar.pattern_strength = 1.5
sonar.line_of_sight = False
sonar.clearance = 0.3
scene.darkness = 0.75
