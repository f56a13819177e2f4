"""Chooses the stages of a scene's renders."""

from bpy.types import Scene

from ..scene.live_meshes import live_meshes_of
from ..scene.properties.settings import role_of, settings_of
from ..scene.relations import file_has_roles
from ..scene.sonar import wave_marks
from .layer import compositor
from .layer.baked import BakedLayerStage
from .layer.stage import LayerStage
from .live_mesh.following import LiveMeshStage
from .modes import ENGINE, has_native_shapes, has_native_sonar, needs_layer
from .native_shapes.baked import baked_collections
from .native_shapes.stage import NativeShapesStage
from .native_sonar.baked import has_baked_sonar
from .native_sonar.stage import NativeSonarStage, may_have_sonar
from .renders.stage import Stage
from .waves.stage import WaveTablesStage

LACKS_EFFECT = "its renders lack the effect; press Include in Renders"


def is_rendered_live(scene: Scene) -> bool:
    is_baked = compositor.is_baked(scene) or baked_collections(scene) or has_baked_sonar(scene)
    return not (settings_of(scene).is_left_out or is_baked)


def reaches_renders(scene: Scene) -> bool:
    """Says whether F12 will show the scene's emitters and shapes."""
    engine = scene.render.engine
    if has_native_shapes(scene, engine):
        if settings_of(scene).is_left_out:
            return False
        for_layer = (item for item in scene.objects if needs_layer(item))
        if all(role_of(item) == "EMITTER" and has_native_sonar(scene, engine) for item in for_layer):
            return True
    return compositor.reaches_renders(scene)


def stages_for(scene: Scene) -> list[Stage]:
    """Returns them in the order in which they run."""
    engine, is_live = scene.render.engine, is_rendered_live(scene)
    stages: list[Stage] = []
    if live_meshes_of(scene):
        stages.append(LiveMeshStage())
    # Early, since the others read the materials, and those may read these tables.
    if wave_marks.tables():
        stages.append(WaveTablesStage())
    if engine == ENGINE or compositor.live_nodes(scene):
        stages.append(LayerStage())
    if engine != ENGINE and compositor.is_baked(scene):
        stages.append(BakedLayerStage(scene))
    if is_live and has_native_shapes(scene, engine) and file_has_roles():
        stages.append(NativeShapesStage())
    # Last, since it wraps the materials of the native shapes too.
    if is_live and has_native_sonar(scene, engine) and may_have_sonar(scene):
        stages.append(NativeSonarStage(engine))
    return stages
