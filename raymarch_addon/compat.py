"""Holds every difference between the supported Blender versions."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast

import bpy
import gpu
from bpy.types import (
    AnimData,
    CompositorNodeRLayers,
    Depsgraph,
    FCurve,
    FloatVectorAttribute,
    Gizmo,
    ImageFormatSettings,
    Light,
    Material,
    MaterialGPencilStyle,
    Mesh,
    NlaStrip,
    Node,
    NodeTree,
    Object,
    PointCloud,
    Scene,
    ShaderNodeTree,
    World,
)

if TYPE_CHECKING:
    from bpy.types import ActionKeyframeStrip, SequenceEditor, Strip, StripsTopLevel

    from .core.arrays import Array

_HAS_SLOTTED_ACTIONS = bpy.app.version >= (4, 4)
_HAS_COMPOSITOR_GROUPS = bpy.app.version >= (5, 0)
_HAS_COMPOSITOR_STACK = bpy.app.version >= (5, 3)

IS_MODULE: bool = getattr(bpy.app, "module", not bpy.app.binary_path)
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
READS_FULL_EXR_CHANNEL_NAMES = bpy.app.version >= (4, 5)  # before, it put each part's name before them again
THREADS_SHARE_WRITE_BAN = bpy.app.version < (5, 2)
EEVEE_OVERRIDES_MATERIALS = bpy.app.version >= (5, 0)
EEVEE_TURNS_STUDIO_WITH_VIEW = bpy.app.version >= (5, 0)
CYCLES_DEFAULT_IS_DIFFUSE = bpy.app.version < (5, 0)  # for surfaces without a material
READS_HIDDEN_POINT_CLOUDS = bpy.app.version >= (4, 5)  # those that Geometry Nodes make of a mesh
EXIT_EVENTS = ("exit_pre",) if hasattr(bpy.app.handlers, "exit_pre") else ()


def _of_other_version(value: object) -> Any:
    """Gives access to what the type stubs lack, since they describe only one version."""
    return value


def fcurves_of(user: AnimData | NlaStrip | None) -> Iterable[FCurve]:
    """Returns the curves that animation data or an NLA strip plays."""
    if not user or not user.action:
        return ()
    if not _HAS_SLOTTED_ACTIONS:
        return _of_other_version(user.action).fcurves
    if not user.action_slot:
        return ()
    strips = (cast("ActionKeyframeStrip", strip) for layer in user.action.layers for strip in layer.strips)
    bags = (strip.channelbag(user.action_slot) for strip in strips)
    return [curve for bag in bags if bag for curve in bag.fcurves]


def allow_depth_write(info: gpu.types.GPUShaderCreateInfo) -> bool:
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
    _render_an_icon()


class GpuStartEngine(bpy.types.RenderEngine):
    """Stays registered while there is no window. Unregistering an engine would free a running render's data."""

    bl_idname = "RAYMARCH_GPU_START"
    bl_label = "Raymarch GPU Start"
    bl_use_gpu_context = bl_use_preview = True

    def render(self, _depsgraph: Depsgraph) -> None:  # type: ignore[override]
        pass


def _render_an_icon() -> None:
    """Only a render starts the GPU on Blender 4, or brings back a context that was lost.

    An icon's is the one kind of render that calls no render handler, so no add-on takes it for the user's.
    """
    scene, material = bpy.data.scenes.new(GpuStartEngine.bl_label), bpy.data.materials.new(GpuStartEngine.bl_label)
    try:
        _of_other_version(scene.render).engine = GpuStartEngine.bl_idname
        with bpy.context.temp_override(scene=scene):
            material.asset_generate_preview()
    finally:
        bpy.data.batch_remove([scene, material])


def _activate_window() -> None:
    """Opening a file leaves no context current until the next redraw, which a running script holds up."""
    with bpy.context.temp_override(window=bpy.data.window_managers[0].windows[0], area=None, region=None):
        bpy.ops.wm.redraw_timer(type="DRAW", iterations=1)  # with no region, it draws nothing


def keep_if_unsafe_to_free(shaders: "list[Any]") -> None:
    """Without a window, 4.5 can be left with no GPU context, and then aborts on freeing a shader, even at exit."""
    if shaders and bpy.app.background and not has_gpu_context():
        shaders.append(shaders)  # only the collector could free this cycle, and it leaves frozen objects alone
        gc.freeze()


def sync_view_layers() -> None:
    """Adding or removing data leaves them out of date. In mid-render, that crashes Blender 5.2 on the next frame."""
    for scene in bpy.data.scenes:
        for layer in scene.view_layers:
            _ = layer.objects.active  # reading this brings them up to date


def make_undoable(gizmo: Gizmo) -> None:
    """Older gizmos cannot push an undo step; their change joins the next one."""
    if hasattr(gizmo, "use_undo"):
        gizmo.use_undo = True


def node_tree_of(owner: Material | World | Light | None) -> ShaderNodeTree | None:
    """Returns the nodes that a material or world really uses, or None."""
    return cast(ShaderNodeTree, owner.node_tree) if owner and (bpy.app.version >= (5, 0) or owner.use_nodes) else None


def ensure_node_tree(owner: Material | World) -> ShaderNodeTree:
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return cast(ShaderNodeTree, owner.node_tree)


def switch_nodes_off(owner: Material | World) -> None:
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


def pencil_alphas(style: MaterialGPencilStyle | None) -> tuple[float, float]:
    """Returns how opaque a Grease Pencil material's lines and fills are."""
    if not style or style.hide:
        return float(not style), 0.0
    shows_lines, shows_fills = (True, True) if STROKES_CHOOSE_FILLS else (style.show_stroke, style.show_fill)
    return _of_other_version(style).color[3] * shows_lines, _of_other_version(style).fill_color[3] * shows_fills


def set_corner_normals(mesh: Mesh, normals: "Array") -> None:
    """From 4.5 on, a mesh can hold them as they are. That is exact and far quicker, but they do not follow edits."""
    if bpy.app.version >= (4, 5):
        attribute = cast(FloatVectorAttribute, mesh.attributes.new("custom_normal", "FLOAT_VECTOR", "CORNER"))
        attribute.data.foreach_set("vector", normals.ravel())
    else:
        set_editable_normals(mesh, normals)


def set_editable_normals(mesh: Mesh, normals: "Array") -> None:
    """Stores corner normals in the form that follows edits and modifiers."""
    from .core.arrays import as_tuples

    mesh.normals_split_custom_set(as_tuples(normals))  # type: ignore[arg-type, unused-ignore]


def light_gain(light: Light) -> tuple[float, float, float]:
    """Returns what the exposure and temperature of newer lights multiply their colour by."""
    gain = 2 ** getattr(light, "exposure", 0)
    red, green, blue = (
        _of_other_version(light).temperature_color if getattr(light, "use_temperature", False) else (1, 1, 1)
    )
    return gain * red, gain * green, gain * blue


def compositor_trees(scene: Scene) -> list[NodeTree]:
    """Returns the scene's compositor trees, in the order in which they run. Before 5.3 there is at most one."""
    if _HAS_COMPOSITOR_STACK:
        return [effect.node_group for effect in _effects(scene) if effect.node_group]
    tree = (
        _of_other_version(scene).compositing_node_group
        if _HAS_COMPOSITOR_GROUPS
        else _of_other_version(scene).node_tree
    )
    return [tree] if tree else []


def _effects(scene: Scene, tree: NodeTree | None = None) -> list[Any]:
    """Returns the entries of 5.3's stack: all, or those that use this tree."""
    return [effect for effect in _of_other_version(scene).compositor_effects if tree in (None, effect.node_group)]


def render_tree(scene: Scene) -> NodeTree | None:
    """Returns the tree through which the render enters the compositor, if there is one.

    In a stack, that is the last with a Render Layers node. The others work on the picture that they are given.
    """
    trees = compositor_trees(scene)
    if _HAS_COMPOSITOR_STACK:
        trees = [tree for tree in trees if compositor_is_on(scene, tree) and _starts_a_picture(tree)]
    return trees[-1] if trees else None


def _starts_a_picture(tree: NodeTree) -> bool:
    kinds = {node.type for node in tree.nodes if any(socket.is_linked for socket in node.outputs)}
    return "R_LAYERS" in kinds or "GROUP_INPUT" not in kinds


def compositor_is_on(scene: Scene, tree: NodeTree | None) -> bool:
    if _HAS_COMPOSITOR_STACK:
        return bool(tree) and any(effect.enable_for_render for effect in _effects(scene, tree))
    return bool(tree) and (_HAS_COMPOSITOR_GROUPS or scene.use_nodes)


def switch_compositor(scene: Scene, tree: NodeTree, *, is_on: bool) -> None:
    if _HAS_COMPOSITOR_STACK:
        for effect in _effects(scene, tree):
            effect.enable_for_render = is_on
    elif not _HAS_COMPOSITOR_GROUPS:
        scene.use_nodes = is_on


def new_compositor(scene: Scene) -> NodeTree:
    """Gives the scene an empty compositor tree. In a stack it goes first, so that the other effects act on it."""
    if not _HAS_COMPOSITOR_GROUPS:
        scene.use_nodes = True
        (embedded,) = compositor_trees(scene)
        embedded.nodes.clear()
        return embedded
    tree = cast(NodeTree, bpy.data.node_groups.new("Compositor Nodes", "CompositorNodeTree"))
    _of_other_version(tree).interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    if not _HAS_COMPOSITOR_STACK:
        _of_other_version(scene).compositing_node_group = tree
        return tree
    effect = _of_other_version(scene).compositor_effects.new("Raymarch & Sonar")
    effect.node_group, effect.enable_for_preview = tree, False  # the viewport draws the effect itself
    if len(_effects(scene)) > 1:
        with bpy.context.temp_override(scene=scene):
            _of_other_version(bpy.ops.scene).move_compositor_effect_to_index(name=effect.name, index=0)
    return tree


def unshared_compositor(scene: Scene, tree: NodeTree) -> NodeTree:
    """From 5.0 on, scenes can share one tree. This then gives the scene a copy, which renders that scene."""
    sharers = [other for other in bpy.data.scenes if other != scene and tree in compositor_trees(other)]
    if not sharers:
        return tree
    own = cast(NodeTree, tree.copy())
    for node in own.nodes:
        if isinstance(node, CompositorNodeRLayers) and node.scene in sharers:
            node.scene = scene
    if _HAS_COMPOSITOR_STACK:
        for effect in _effects(scene, tree):
            effect.node_group = own
    else:
        _of_other_version(scene).compositing_node_group = own
    return own


def new_compositor_output(tree: NodeTree) -> Node:
    return tree.nodes.new("NodeGroupOutput" if _HAS_COMPOSITOR_GROUPS else "CompositorNodeComposite")


def new_bloom(tree: NodeTree, strength: float) -> Node:
    """Adds a Glare node. Its settings became inputs in 4.4, and its type in 5.0."""
    node = _of_other_version(tree.nodes.new("CompositorNodeGlare"))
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


def remove_compositor(scene: Scene, tree: NodeTree) -> None:
    if not _HAS_COMPOSITOR_GROUPS:
        # The tree itself cannot be removed, so it is left as Blender would have made it.
        for node in tree.nodes:
            node.id_properties_clear()
        scene.use_nodes = False
        return
    if _HAS_COMPOSITOR_STACK:
        for effect in _effects(scene, tree):
            effect.node_group = None
            _of_other_version(scene).compositor_effects.remove(effect)
    else:
        _of_other_version(scene).compositing_node_group = None
    if not tree.users:
        bpy.data.node_groups.remove(tree)


def set_file_format(settings: ImageFormatSettings, file_format: str) -> None:
    if hasattr(settings, "media_type"):
        kinds = {"FFMPEG": "VIDEO", "OPEN_EXR_MULTILAYER": "MULTI_LAYER_IMAGE"}
        _of_other_version(settings).media_type = kinds.get(file_format, "IMAGE")
    _of_other_version(settings).file_format = file_format


@contextmanager
def point_cloud_of(evaluated: Object, depsgraph: Depsgraph) -> Iterator[PointCloud | None]:
    """Gives its own, the one that Geometry Nodes make of it, or None. Before 4.5 the second needs a visible object."""
    if isinstance(evaluated.data, PointCloud):
        yield evaluated.data
    elif hasattr(evaluated, "evaluated_geometry"):
        geometry = evaluated.evaluated_geometry()  # owns the cloud
        yield geometry.pointcloud
    else:
        instances = depsgraph.object_instances if any(own.type == "NODES" for own in evaluated.modifiers) else ()
        geometries = (own.object.data for own in instances if own.object and own.parent == evaluated)
        yield next((data for data in geometries if isinstance(data, PointCloud)), None)


@contextmanager
def instances_as_points(evaluated: Object) -> Iterator[PointCloud | None]:
    """Gives a point cloud with the attributes of its instances, or None. Before 4.5, Python cannot see those."""
    geometry = evaluated.evaluated_geometry() if hasattr(evaluated, "evaluated_geometry") else None
    yield geometry.instances_pointcloud() if geometry else None


def strips_of(scene: Scene) -> "StripsTopLevel":
    return strips_in(scene.sequence_editor or scene.sequence_editor_create())


def strips_in(holder: "SequenceEditor | Strip") -> "StripsTopLevel":
    """Returns those of an editor or a meta strip."""
    return getattr(holder, "strips" if hasattr(holder, "strips") else "sequences")


def frames_of(strip: "Strip") -> range:
    if hasattr(strip, "left_handle"):
        return range(strip.left_handle, strip.right_handle)
    return range(strip.frame_final_start, strip.frame_final_end)
