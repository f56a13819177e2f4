import bpy

sonar = bpy.context.object.raymarch.sonar
scene = bpy.context.scene.raymarch

sonar.form = "SPHERE"
sonar.color = (0.25, 0.95, 1.0)
sonar.use_trail_color = True
sonar.trail_color = (0.0, 0.16, 0.75)
sonar.amplitude = 2.0
sonar.glow = 1.6
sonar.blend_mode = "MIX"
sonar.exponent = 9.0
sonar.interval = 3.0
sonar.speed = 3.0
sonar.sweep_speed = 2.0944
sonar.range = 25.0
sonar.falloff = 0.5
sonar.hold = 0.0
sonar.fade = 0.0
sonar.angle = 1.0472
sonar.softness = 0.25
sonar.pattern = "NONE"
sonar.pattern_spacing = 0.25
sonar.pattern_width = 0.025
sonar.pattern_strength = 1.0
sonar.line_of_sight = False
sonar.clearance = 0.3
scene.darkness = 0.0
