"""Holds the defaults and tooltips that the operator and the effects' node groups share."""

DURATION, GRAIN, GLOW, HEIGHT = 0.5, 0.15, 4.0, 0.06

_BLUE, _EMBER = (0.0, 0.55, 1.0, 1.0), (1.0, 0.22, 0.02, 1.0)
COLORS = {"MATERIALISE": _BLUE, "DISSOLVE": _EMBER, "HOLOGRAM": _BLUE}

TOOLTIPS = {
    "Duration": "Seconds that the change takes at one point, after the first crest",
    "Grain": "The size of the patches in which the surface changes",
    "Color": "The color of the glowing edge, and of the hologram",
    "Glow": "How brightly the edge shines",
    "Height": "How far the surface rises",
}
