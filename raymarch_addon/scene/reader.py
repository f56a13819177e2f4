"""Reads a depsgraph into a frame."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from bpy.types import Depsgraph, Object, Scene

from ..core.frame import Frame
from ..core.problems import LimitError, Problem
from ..core.sonar.sonar import Sonar
from ..core.style import Shading, Style, Tracing
from ..core.world.meshes import Meshes
from .access import present, view_layer_of
from .live_meshes import ShapeChoice, shapes_stood_in_for
from .materials.library import MaterialLibrary
from .properties.settings import FORMAT_VERSION, RaymarchScene, settings_of
from .shapes.operands import ShapeReader
from .sonar.emitters import EmitterReader
from .sonar.links import Links
from .sonar.speed import fps_of
from .tracking.changes import ChangeListener, Changes, uid_of
from .tracking.frame_range import shot_range
from .tracking.history import history
from .tracking.objects import ObjectFinder, SceneObjects
from .values import finite_setting
from .world.lights import read_lighting
from .world.meshes import MeshReader
from .world.smoothness import SmoothnessSurvey


class ReadOptions(NamedTuple):
    """Says what a frame is read for."""

    is_solid_mode: bool = False
    obeys_switches: bool = False  # the scene's `show_sonar` and `show_sdf`, which only viewports obey
    allows_diagnostics: bool = True
    lights_shapes: bool = True
    baked_for: str = ""  # the engine that will play a farm's bake, while ours stands in for it
    obeys_live_meshes: bool = True  # leaves out the shapes that those stand in for
    waits: bool = True  # evaluates other frames at once, if anchors or speeds are not known yet


class SceneReader:
    """Serves one view or render. It keeps what has not changed between reads."""

    def __init__(self, *, follows_time: bool = True) -> None:
        """Without `follows_time` it reads one frame only, and skips the search for animated settings."""
        self._listener = ChangeListener()
        self._finder = ObjectFinder(follows_time=follows_time)
        self._shapes = ShapeReader()
        self._emitters = EmitterReader()
        self._meshes: MeshReader | None = None
        self._smoothness = SmoothnessSurvey()
        self._materials = MaterialLibrary("")
        self._shows_materials = False  # the view draws see-through materials or holdouts, and the scene has some
        self._links = Links()
        self._timeline: object = None
        self._last: tuple[object, Frame] | None = None

    def needs_own_depth(self, frame: Frame) -> bool:
        """Blender's depth is flattened where objects are In Front, and stops at glass."""
        for_sonar = bool(frame.sonar and frame.sonar.needs_own_depth)
        return self._finder.has_meshes_in_front or self._shows_materials or for_sonar

    @property
    def links_of_objects(self) -> dict[int, int]:
        """Returns the bits that the last frame's sonar uses for each object, by its id."""
        return self._links.of_object

    def note(self, changes: Changes) -> None:
        """Takes the changes of a depsgraph that no handler reports on."""
        self._listener.pending.merge(changes)
        if self._meshes:
            self._meshes.note(changes)

    def read(
        self,
        depsgraph: Depsgraph,
        scene: Scene,
        options: ReadOptions = ReadOptions(),
        shown: Callable[[Object], bool] | None = None,
    ) -> Frame:
        """`shown` narrows the objects to those of one viewport."""
        history.invalidate(scene)
        changes = self._listener.take()
        # Markers change without any update, and a change of frame can hide the update of these other settings.
        timeline = _timeline(scene) if self._finder.is_in_use or changes.any_edit else None
        changes.settings |= self._finder.is_in_use and timeline != self._timeline
        changes.settings |= self._shapes.formulas.has_edited_texts
        self._timeline = timeline
        moment = present(depsgraph.scene_eval).frame_current_final
        if self._last and changes == Changes() and self._last[0] == (moment, options, history.revision):
            return self._last[1]
        self._last = None
        if changes.any_edit:
            self._links = Links()
        if changes.reset or changes.settings or self._materials.is_outdated_by(changes.materials, depsgraph):
            self._materials = MaterialLibrary(
                options.baked_for or scene.render.engine, is_for_bake=bool(options.baked_for)
            )
        try:
            scene_objects = self._finder.read(depsgraph, changes, shown)
            frame = self._frame(scene_objects, scene, moment, options)
            # Two rounds: the speeds decide which pulses are in flight, and those pulses then ask for their anchors.
            for _ in range(2):
                if not options.waits or history.is_settled:
                    break
                history.work()
                frame = self._frame(scene_objects, scene, moment, options)
        except BaseException:
            self._listener.pending.reset = True
            raise
        self._last = (moment, options, history.revision), frame
        return frame

    def read_meshes(self, depsgraph: Depsgraph, shown: Callable[[Object], bool] | None = None) -> Meshes:
        """Call this after `read`, and only if the meshes are needed."""
        self._meshes = self._meshes or MeshReader()
        normals = bool(self._last and self._last[1].needs_normals)
        return self._meshes.read(depsgraph, self._finder.visible_uids, self._links, self._materials, shown, normals)

    def _frame(self, scene_objects: SceneObjects, original: Scene, moment: float, options: ReadOptions) -> Frame:
        scene = original.evaluated_get(scene_objects.depsgraph)
        settings = settings_of(scene)
        if not (scene_objects.listing.has_effect or (settings.darkness and self._finder.is_in_use)):
            return Frame()
        problems = _newer_formats(scene_objects, scene)
        self._shows_materials = False
        if not options.is_solid_mode:
            survey = self._materials.survey(scene_objects.depsgraph)
            self._shows_materials = survey.has_see_through or self._finder.has_mattes
            problems += survey.problems
        sonar = shapes = None
        owners: tuple[str, ...] = ()
        try:
            has_sonar = settings_of(view_layer_of(scene_objects.depsgraph)).use_sonar
            if has_sonar and (settings.show_sonar or not options.obeys_switches):
                sonar = self._sonar(scene_objects, original, scene, moment, problems)
        except LimitError as error:
            problems.append(Problem(error.subject or scene.name, f"no sonar is drawn: {error}", is_fatal=True))
        try:
            if settings.show_sdf or not options.obeys_switches:
                meshed = shapes_stood_in_for(scene_objects.depsgraph) if options.obeys_live_meshes else ShapeChoice()
                shapes, owners = self._shapes.read(scene_objects, self._links, problems, without=meshed)
        except LimitError as error:
            problems.append(Problem(error.subject or scene.name, f"no shapes are drawn: {error}", is_fatal=True))

        style = _style(settings, options, problems)
        is_lit = shapes and style.shading == Shading.SCENE and (options.lights_shapes or shapes.split)
        lighting = read_lighting(scene_objects, scene, problems) if is_lit else None
        return Frame(style, shapes, sonar, lighting, owners, tuple(dict.fromkeys(problems)))

    def _sonar(
        self, scene_objects: SceneObjects, original: Scene, scene: Scene, moment: float, problems: list[Problem]
    ) -> Sonar | None:
        settings = settings_of(scene)
        spared_bit = self._links.bit(settings.undarkened)
        strength, darkness = (finite_setting(settings, name, problems) for name in ("strength", "darkness"))
        sonar = self._emitters.read(scene_objects, original, moment, self._links, problems)
        sonar.rings["strength"] *= strength
        rings = sonar.rings if strength else sonar.rings[:0]
        if not rings.size and not darkness:
            return None
        is_opaque = not scene.render.film_transparent
        sonar = replace(sonar, needs_normals=sonar.has_shading and self._smoothness.has_smooth_surfaces())
        return replace(sonar, rings=rings, darkness=darkness, darkens_background=is_opaque, spared_bit=spared_bit)


def _timeline(scene: Scene) -> object:
    markers = [(marker.name, marker.frame) for marker in scene.timeline_markers]
    return (
        markers,
        fps_of(scene),
        shot_range(scene),
        uid_of(lit) if (lit := settings_of(scene).undarkened) else 0,
    )


def _style(settings: RaymarchScene, options: ReadOptions, problems: list[Problem]) -> Style:
    shading = Shading[settings.shading or "AUTO"]
    if shading == Shading.AUTO or (shading.is_diagnostic and not options.allows_diagnostics):
        shading = Shading.STUDIO if options.is_solid_mode else Shading.SCENE
    tolerance, max_distance = (finite_setting(settings, name, problems) for name in ("tolerance", "max_distance"))
    tracing = Tracing(settings.max_steps, tolerance, max_distance)
    return Style(
        shading, settings.shadows, settings.ambient_occlusion, settings.bounces, settings.volume_steps, tracing
    )


def _newer_formats(scene_objects: SceneObjects, scene: Scene) -> list[Problem]:
    names = list(scene_objects.listing.from_newer_release)
    if settings_of(scene).format_version > FORMAT_VERSION:
        names.append(scene.name)
    cause = "saved by a newer Raymarch & Sonar; its settings are kept, but it may look different"
    return [Problem(name, cause) for name in names]
