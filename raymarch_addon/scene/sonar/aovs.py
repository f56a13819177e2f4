"""Gives view layers the AOVs that native sonar writes."""

from typing import Literal

from bpy.types import Scene

# By the output of the rings' group that fills each: the AOV's name and its type.
AOVS: dict[str, tuple[str, Literal["COLOR", "VALUE"]]] = {
    "Light": ("SonarLight", "COLOR"),
    "Cover": ("SonarCover", "VALUE"),
    "Age": ("SonarAge", "VALUE"),
    "Emitter": ("SonarEmitter", "VALUE"),
}


def update_aovs(scene: Scene, *, are_wanted: bool) -> None:
    kinds = dict(AOVS.values())
    for layer in scene.view_layers:
        existing = {aov.name: aov for aov in layer.aovs}
        for name, kind in kinds.items():
            if are_wanted and name not in existing:
                aov = layer.aovs.add()
                aov.name, aov.type = name, kind
            elif not are_wanted and name in existing:
                layer.aovs.remove(existing[name])
