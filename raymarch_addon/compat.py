"""Every difference between the supported Blender versions."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import gpu

_HAS_SLOTTED_ACTIONS = bpy.app.version >= (4, 4)
_HAS_COMPOSITOR_GROUPS = bpy.app.version >= (5, 0)

EEVEE = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
HAS_AUDIO: bool = bpy.app.build_options.audaspace  # type: ignore[attr-defined]
GRID_WRITES_DEPTH = bpy.app.version >= (5, 1)
NEEDS_OVERLAYS_FOR_DEPTH = bpy.app.version < (4, 3)
# Alpha Over's inputs, by position.
BACKGROUND_INPUT, FOREGROUND_INPUT, FACTOR_INPUT = (0, 1, 2) if _HAS_COMPOSITOR_GROUPS else (1, 2, 0)
COMPOSITOR_MATH = "ShaderNodeMath" if _HAS_COMPOSITOR_GROUPS else "CompositorNodeMath"
NODE_VERSION = "{}.{}".format(*bpy.app.version)  # nodes change from one release to the next
VORONOI_USES_PCG = bpy.app.version >= (5, 0)
STROKES_CHOOSE_FILLS = bpy.app.version >= (5, 1)  # before, Grease Pencil's materials did
CYCLES_DEFAULT_IS_DIFFUSE = bpy.app.version < (5, 0)  # for surfaces without a material
EXIT_EVENTS = ("exit_pre",) if hasattr(bpy.app.handlers, "exit_pre") else ()


def fcurves_of(user: Any) -> Iterable[bpy.types.FCurve]:
    """The curves that animation data or an NLA strip plays."""
    if not user or not user.action:
        return ()
    if not _HAS_SLOTTED_ACTIONS:
        return user.action.fcurves
    if not user.action_slot:
        return ()
    bags = (strip.channelbag(user.action_slot) for layer in user.action.layers for strip in layer.strips)
    return [curve for bag in bags if bag for curve in bag.fcurves]


def allow_depth_write(info: Any) -> bool:
    """Declares that a shader sets its depth, and says whether it may."""
    if hasattr(info, "depth_write"):
        info.depth_write("ANY")
        return True
    return gpu.platform.backend_type_get() == "OPENGL"


def has_gpu_context() -> bool:
    try:
        gpu.types.GPUFrameBuffer()
    except (SystemError, RuntimeError):  # the GPU has not been started; no context is current
        return False
    return True


def start_gpu() -> None:
    """Makes a GPU context current. Without a window there is none at first, nor after some renders."""
    if has_gpu_context():
        return
    if not bpy.app.background:
        _activate_window()
        return
    if hasattr(gpu, "init"):
        gpu.init()
        if has_gpu_context():
            return
    # Only a render starts it on Blender 4, or brings back a context that was lost. Nobody's handlers should hear of it.
    scene = bpy.data.scenes.new("Raymarch GPU Start")
    camera = bpy.data.objects.new(scene.name, bpy.data.cameras.new(scene.name))
    try:
        with _without_handlers():
            scene.camera = camera
            scene.render.engine = "RAYMARCH"  # type: ignore[assignment]
            scene.render.resolution_x = scene.render.resolution_y = 8
            bpy.ops.render.render(scene=scene.name)
    finally:
        bpy.data.batch_remove([scene, camera, camera.data])


def _activate_window() -> None:
    """Opening a file leaves no context current until the next redraw, which a running script holds up."""
    window_manager: Any = bpy.context.window_manager
    with bpy.context.temp_override(window=window_manager.windows[0], area=None, region=None):
        bpy.ops.wm.redraw_timer(type="DRAW", iterations=1)  # with no region, it draws nothing


@contextmanager
def _without_handlers() -> Iterator[None]:
    events = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers) if name.startswith(("render", "frame"))]
    saved = [event[:] for event in events]
    for event in events:
        event.clear()
    try:
        yield
    finally:
        for event, handlers in zip(events, saved, strict=True):
            event[:] = handlers


def keep_if_unsafe_to_free(shaders: list[Any]) -> None:
    """Without a window, 4.5 can be left with no GPU context, and then aborts on freeing a shader, even at exit."""
    if shaders and bpy.app.background and not has_gpu_context():
        shaders.append(shaders)  # only the collector could free this cycle, and it leaves frozen objects alone
        gc.freeze()


def sync_view_layers() -> None:
    """Adding or removing data leaves them out of date. In mid-render, that crashes Blender 5.2 on the next frame."""
    for scene in bpy.data.scenes:
        for layer in scene.view_layers:
            _ = layer.objects.active  # reading this brings them up to date


def make_undoable(gizmo: Any) -> None:
    """Older gizmos cannot push an undo step; their change joins the next one."""
    if hasattr(gizmo, "use_undo"):
        gizmo.use_undo = True


def node_tree_of(owner: Any) -> Any:
    """The nodes that a material or world really uses, or None."""
    return owner.node_tree if owner and (bpy.app.version >= (5, 0) or owner.use_nodes) else None


def ensure_node_tree(owner: Any) -> Any:
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return owner.node_tree


def switch_nodes_off(owner: Any) -> None:
    """From 5.0 on, every material and world has nodes."""
    if bpy.app.version < (5, 0):
        owner.use_nodes = False


def modifier_input(modifier: bpy.types.NodesModifier, identifier: str) -> object:
    """Returns an input of a Geometry Nodes modifier."""
    if properties := getattr(modifier, "properties", None):
        return getattr(properties.inputs, identifier).value
    return modifier.get(identifier)


def set_modifier_input(modifier: bpy.types.NodesModifier, identifier: str, value: float | bpy.types.ID | None) -> None:
    """Sets an input of a Geometry Nodes modifier. Before 5.2, those are its custom properties."""
    if properties := getattr(modifier, "properties", None):
        getattr(properties.inputs, identifier).value = value
    else:
        modifier[identifier] = value


def pencil_alphas(style: Any) -> tuple[float, float]:
    """How opaque a Grease Pencil material's lines and fills are."""
    if not style or style.hide:
        return float(not style), 0.0
    shows_lines, shows_fills = (True, True) if STROKES_CHOOSE_FILLS else (style.show_stroke, style.show_fill)
    return style.color[3] * shows_lines, style.fill_color[3] * shows_fills


def set_corner_normals(mesh: Any, normals: Any) -> None:
    """From 4.5 on, a mesh can hold them as they are. That is exact and far quicker, but they do not follow edits."""
    if bpy.app.version >= (4, 5):
        mesh.attributes.new("custom_normal", "FLOAT_VECTOR", "CORNER").data.foreach_set("vector", normals.ravel())
    else:
        mesh.normals_split_custom_set(normals)


def light_gain(light: Any) -> tuple[float, float, float]:
    """What the exposure and temperature of newer lights multiply their colour by."""
    gain = 2 ** getattr(light, "exposure", 0)
    red, green, blue = light.temperature_color if getattr(light, "use_temperature", False) else (1, 1, 1)
    return gain * red, gain * green, gain * blue


def compositor_of(scene: Any) -> Any:
    return scene.compositing_node_group if _HAS_COMPOSITOR_GROUPS else scene.node_tree


def compositor_is_on(scene: Any) -> bool:
    return bool(compositor_of(scene)) and (_HAS_COMPOSITOR_GROUPS or scene.use_nodes)


def switch_compositor(scene: Any, on: bool) -> None:
    if not _HAS_COMPOSITOR_GROUPS:
        scene.use_nodes = on


def new_compositor(scene: Any) -> Any:
    """Gives the scene an empty compositor tree."""
    if _HAS_COMPOSITOR_GROUPS:
        tree: Any = bpy.data.node_groups.new("Compositor Nodes", "CompositorNodeTree")
        scene.compositing_node_group = tree
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        return tree
    scene.use_nodes = True
    scene.node_tree.nodes.clear()
    return scene.node_tree


def unshare_compositor(scene: Any) -> None:
    """From 5.0 on, scenes can share one tree. This gives the scene its own, and points it at the scene."""
    tree = compositor_of(scene)
    sharers = [other for other in bpy.data.scenes if other != scene and compositor_of(other) == tree]
    if tree and sharers:
        scene.compositing_node_group = tree.copy()
        for node in scene.compositing_node_group.nodes:
            if node.type == "R_LAYERS" and node.scene in sharers:
                node.scene = scene


def new_compositor_output(tree: Any) -> Any:
    return tree.nodes.new("NodeGroupOutput" if _HAS_COMPOSITOR_GROUPS else "CompositorNodeComposite")


def new_bloom(tree: Any, strength: float) -> Any:
    """A Glare node. Its settings became inputs in 4.4, and its type in 5.0."""
    node = tree.nodes.new("CompositorNodeGlare")
    if "Type" in node.inputs:
        node.inputs["Type"].default_value, node.inputs["Quality"].default_value = "Bloom", "High"
    else:
        node.glare_type, node.quality = "BLOOM", "HIGH"
    if "Strength" in node.inputs:
        node.inputs["Strength"].default_value, node.inputs["Size"].default_value = strength, 0.5
    else:
        node.mix, node.size = _mix_for(strength), 8
    return node


def _mix_for(strength: float) -> float:
    """The older node sums its blurs where the newer takes their mean."""
    return strength / 5 - 1


def remove_compositor(scene: Any) -> None:
    if not _HAS_COMPOSITOR_GROUPS:
        # The tree itself cannot be removed, so it is left as Blender would have made it.
        for node in scene.node_tree.nodes:
            node.id_properties_clear()
        scene.use_nodes = False
        return
    tree, scene.compositing_node_group = scene.compositing_node_group, None
    if not tree.users:
        bpy.data.node_groups.remove(tree)


def set_file_format(settings: Any, file_format: str) -> None:
    if hasattr(settings, "media_type"):
        kinds = {"FFMPEG": "VIDEO", "OPEN_EXR_MULTILAYER": "MULTI_LAYER_IMAGE"}
        settings.media_type = kinds.get(file_format, "IMAGE")
    settings.file_format = file_format


@contextmanager
def point_cloud_of(evaluated: Any, depsgraph: Any) -> Iterator[Any]:
    """Its own, the one that Geometry Nodes make of it, or None. Before 4.5 the second needs a visible object."""
    if evaluated.type == "POINTCLOUD":
        yield evaluated.data
    elif hasattr(evaluated, "evaluated_geometry"):
        geometry = evaluated.evaluated_geometry()  # owns the cloud
        yield geometry.pointcloud
    else:
        instances = depsgraph.object_instances if any(own.type == "NODES" for own in evaluated.modifiers) else ()
        clouds = (own.object.data for own in instances if own.parent == evaluated and own.object.type == "POINTCLOUD")
        yield next(clouds, None)


@contextmanager
def instances_as_points(evaluated: Any) -> Iterator[Any]:
    """A point cloud with the attributes of its instances, or None. Before 4.5, Python cannot see those."""
    geometry = evaluated.evaluated_geometry() if hasattr(evaluated, "evaluated_geometry") else None
    yield geometry and geometry.instances_pointcloud()


def strips_of(scene: Any) -> Any:
    return strips_in(scene.sequence_editor or scene.sequence_editor_create())


def strips_in(holder: Any) -> Any:
    """Those of an editor or a meta strip."""
    return holder.strips if hasattr(holder, "strips") else holder.sequences


def frames_of(strip: Any) -> range:
    if hasattr(strip, "left_handle"):
        return range(strip.left_handle, strip.right_handle)
    return range(strip.frame_final_start, strip.frame_final_end)
