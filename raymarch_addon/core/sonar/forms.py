"""Lists the wave forms. Shaders, arrival times, wavefront wires and gizmos all work from these columns."""

from math import pi
from typing import NamedTuple

Axis = tuple[int, int, int]
X, Z = (1, 0, 0), (0, 0, 1)
_IN_SPACE, _ACROSS_Z = (1, 1, 1), (1, 1, 0)


class Form(NamedTuple):
    number: int  # saved in files: never change or reuse one
    label: str
    description: str
    spread: Axis  # the emitter's axes along which the wave travels; offsets along the others count as zero
    heading: Axis = X  # the middle of its beam, or the direction in which a sweep starts
    has_angle: bool = False  # the Angle setting narrows it to a beam
    is_turning: bool = False  # its crest turns about Z instead of moving outwards

    @property
    def is_flat(self) -> bool:
        return self.spread == Z

    @property
    def is_bounded(self) -> bool:
        """Tells whether its range limits it in every direction."""
        return self.spread == _IN_SPACE

    def half_angle(self, angle: float) -> float:
        """Returns how far from its heading the wave reaches, given the Angle setting."""
        if self.has_angle:
            return angle / 2
        return pi / 2 if self.is_flat else pi


FORMS = {
    "SPHERE": Form(0, "Sphere", "Spreads in every direction", _IN_SPACE),
    "CYLINDER": Form(1, "Cylinder", "Spreads outwards from the Z axis", _ACROSS_Z),
    "PLANE": Form(2, "Plane", "A flat front that travels along Z", Z, heading=Z),
    "CONE": Form(3, "Cone", "A beam along Z", _IN_SPACE, heading=Z, has_angle=True),
    "SECTOR": Form(4, "Sector", "A slice of the cylinder, centered on X", _ACROSS_Z, has_angle=True),
    "SWEEP": Form(5, "Sweep", "A radar beam that turns about Z, starting at X", _ACROSS_Z, is_turning=True),
}
FORM_NUMBERED = {form.number: form for form in FORMS.values()}


def form_of(look: object) -> Form:
    """Returns the form of an emitter's settings. One that a newer release saved reads as "", and counts as a sphere."""
    return FORMS[getattr(look, "form", "") or "SPHERE"]
