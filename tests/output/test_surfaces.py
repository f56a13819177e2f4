"""The layer's depth pass sees what Cycles sees: cut-outs, glass, hair, Grease Pencil and holdouts."""

import bpy
import numpy as np
import pytest
import stage

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.scene.materials import converters

SIZE = 96
UPRIGHT = (np.pi / 2, 0, 0)


@pytest.fixture
def shot(scene):
    """Rings cover every surface fully, so the layer's alpha is the depth pass's coverage."""
    stage.assign(scene.render, resolution_x=SIZE, resolution_y=SIZE, film_transparent=True)
    stage.assign(scene.cycles, samples=16, use_denoising=False, use_adaptive_sampling=False, filter_width=0.01)
    stage.assign(scene.cycles, max_bounces=0, transparent_max_bounces=16)
    stage.emitter((0, -20, 0), amplitude=1e4, exponent=0.01, range=1e3, falloff=0, color=(0, 0, 1))
    return scene


def rendered_by(engine):
    bpy.context.scene.render.engine = engine
    return stage.render()


class Nodes:
    """Builds a material from nested calls, such as `nodes("Math", nodes("TexNoise"), 0.5, operation="LESS_THAN")`."""

    def __init__(self, tree):
        self.tree = tree

    def __call__(self, kind, *inputs, out=0, given=None, **settings):
        node = stage.assign(self.tree.nodes.new(f"ShaderNode{kind}"), **settings)
        enabled = [socket for socket in node.inputs if socket.enabled]
        for socket, value in (
            *zip(enabled, inputs, strict=False),
            *((node.inputs[k], v) for k, v in (given or {}).items()),
        ):
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            elif value is not None:
                socket.default_value = value
        return node.outputs[out] if isinstance(out, str) else [item for item in node.outputs if item.enabled][out]

    def above(self, value, threshold=0.5):
        return self("Math", value, threshold, operation="GREATER_THAN")

    def masked(self, mask):
        return self("MixShader", mask, self("BsdfTransparent"), self("Emission"))

    def place(self, kind="Object"):
        return self("TexCoord", out=kind)


def wear(item, build):
    material = bpy.data.materials.new("Material")
    nodes = Nodes(compat.ensure_node_tree(material))
    shader = build(nodes)
    nodes.tree.links.new(shader if shader.type == "SHADER" else nodes.masked(shader), output_of(nodes.tree))
    item.data.materials.clear()
    item.data.materials.append(material)
    return material


def output_of(tree):
    return tree.get_output_node("ALL").inputs["Surface"]


def card(location=(0, 0, 0), size=4.5):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=6, y_subdivisions=6, size=size, location=location)
    return stage.assign(bpy.context.object, rotation_euler=(1.3, 0.2, 0.1), scale=(1, 0.9, 1.2))


def leaf():
    """Red rises to the right, green upwards, and alpha is a disc."""
    image = bpy.data.images.new("Leaf", 16, 16, alpha=True)
    x, y = np.meshgrid(*[np.linspace(0, 1, 16)] * 2)
    image.pixels = np.dstack([x, y, 0 * x, np.hypot(x - 0.4, y - 0.5) < 0.35]).ravel()
    image.pack()
    return image


def leaf_through_an_add_shader(n):
    alpha = n("TexImage", image=leaf(), out="Alpha")
    clear = n("BsdfTransparent", n("Invert", 1, n.above(alpha)))
    return n("AddShader", clear, n("Emission", None, alpha))


def leaf_with_two_sides(n):
    sides = n("AddShader", n("BsdfDiffuse"), n("BsdfTranslucent"))
    return n("MixShader", n.above(n("TexImage", image=leaf(), out="Alpha")), n("BsdfTransparent"), sides)


def group_with_a_muted_node(n):
    tree = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    tree.interface.new_socket("Mask", in_out="INPUT", socket_type="NodeSocketFloat")
    tree.interface.new_socket("Limit", in_out="INPUT", socket_type="NodeSocketFloat")
    tree.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    inner, given, reroute = Nodes(tree), tree.nodes.new("NodeGroupInput").outputs, tree.nodes.new("NodeReroute")
    tree.links.new(inner("Math", given[0], 0.0, operation="MULTIPLY", mute=True), reroute.inputs[0])
    shader = inner("BsdfPrincipled", given={"Alpha": inner.above(reroute.outputs[0], given[1])})
    tree.links.new(shader, tree.nodes.new("NodeGroupOutput").inputs[0])
    return n("Group", n("TexGradient"), 0.3, node_tree=tree)


def ramp(n):
    alpha = n("ValToRGB", n("TexGradient", n.place(), gradient_type="RADIAL"), out="Alpha")
    alpha.node.color_ramp.elements.new(0.4).color = (0, 0, 0, 0)
    return n.above(alpha)


def curves(n):
    color = n("RGBCurve", 1, n("FloatCurve", 1, n("TexGradient")))
    color.node.mapping.curves[3].points.new(0.7, 0.3)
    color.node.mapping.update()
    return n.above(color, 0.25)


def painted(n):
    mesh = bpy.context.object.data
    colors = mesh.color_attributes.new("Paint", "BYTE_COLOR", "CORNER")
    colors.data.foreach_set("color", np.random.default_rng(0).random(4 * len(mesh.loops)))
    mesh.attributes.new("weight", "FLOAT", "FACE").data.foreach_set("value", np.linspace(0.5, 2, len(mesh.polygons)))
    weight = n("Attribute", attribute_name="weight", out=2)
    return n.above(n("Math", n("VertexColor", layer_name="Paint", out="Alpha"), weight, operation="MULTIPLY"))


def object_settings(n):
    bpy.context.object.color[3], bpy.context.object["fade"] = 0.3, 0.2
    fade = n("Attribute", attribute_type="OBJECT", attribute_name="fade", out=2)
    return n.above(n("TexGradient"), n("Math", n("ObjectInfo", out="Alpha"), fade))


def mapped(n, kind):
    return n(
        "Mapping",
        n.place("UV"),
        (0.2, 0.1, 0),
        (0.2, 0.3, 0.5),
        (2, 3, 1) if kind == "POINT" else (0.4, 0.5, 1),
        vector_type=kind,
    )


def in_other_space(n):
    place = n("TexCoord", out="Object", object=stage.empty("Projector", location=(1, 0, 0), scale=2))
    return n.above(n("TexGradient", place, gradient_type="SPHERICAL"), 0.1)


def noise(dimensions, **options):
    given = {"Detail": 1.5, "Distortion": 0.4, "Scale": 3}
    if dimensions == "1D":
        return lambda n: n.above(n("TexNoise", n("TexGradient"), given=given, noise_dimensions="1D"))
    return lambda n: n.above(n("TexNoise", given=given, noise_dimensions=dimensions, **options))


TREES = {
    **{build.__name__: build for build in (leaf_through_an_add_shader, leaf_with_two_sides, group_with_a_muted_node)},
    **{build.__name__: build for build in (ramp, curves, painted, object_settings, in_other_space)},
    "tiled image": lambda n: n.above(n("TexImage", mapped(n, "POINT"), image=leaf(), out="Alpha")),
    "mirrored colors": lambda n: n.above(
        n("TexImage", mapped(n, "TEXTURE"), image=leaf(), extension="MIRROR", interpolation="Closest"), 0.2
    ),
    "clipped image": lambda n: n.above(n("TexImage", mapped(n, "POINT"), image=leaf(), extension="CLIP", out=1)),
    "checker": lambda n: n("TexChecker", n("NewGeometry", out="Position"), given={"Scale": 1.3}, out=1),
    "brick": lambda n: n.above(n("TexBrick", given={"Scale": 2, "Mortar Size": 0.04}), 0.45),
    "wave": lambda n: n.above(n("TexWave", None, 1.5, 3, wave_type="RINGS", wave_profile="SAW")),
    **{f"noise {dimensions}": noise(dimensions) for dimensions in ("1D", "2D", "3D", "4D")},
    "noise color": noise("3D", out="Color"),
    "white noise": lambda n: n.above(n("TexWhiteNoise", n("VectorMath", n.place("UV"), (0.25,) * 3, operation="SNAP"))),
    "voronoi": lambda n: n.above(n("TexVoronoi")),
    "voronoi color": lambda n: n.above(n("TexVoronoi", voronoi_dimensions="2D", distance="MANHATTAN", out="Color")),
    "voronoi edges": lambda n: n.above(n("TexVoronoi", feature="DISTANCE_TO_EDGE"), 0.08),
    "fresnel": lambda n: n.above(n("Fresnel", 0.35), 0.4),
    "facing": lambda n: n.above(n("LayerWeight", 0.3, out="Facing"), 0.04),
    "hue": lambda n: n.above(n("SeparateColor", n("HueSaturation", 0.7, 0.8, 1, 1, n.place("UV")), mode="HSV"), 0.35),
    "range": lambda n: n.above(n("MapRange", n("TexGradient"), 0.2, 0.9, 1, 0, interpolation_type="SMOOTHERSTEP"), 0.2),
    "overlay": lambda n: n.above(
        n("Mix", 0.8, n.place("UV"), n("TexGradient"), data_type="RGBA", blend_type="OVERLAY")
    ),
    "camera rays": lambda n: n(
        "Math", n("LightPath", out="Is Camera Ray"), n("TexChecker", out=1), operation="MULTIPLY"
    ),
}


@pytest.mark.parametrize("name", TREES)
def test_a_cut_out_has_the_holes_that_cycles_gives_it(shot, name):
    shot.cycles.samples = 1
    wear(card(), TREES[name])
    assert stage.problems() == []
    expected, own = rendered_by("CYCLES")[..., 3:], rendered_by("RAYMARCH")[..., 3:]
    assert 0.03 < expected.mean() < 0.47, "the whole card covers half of the picture"
    assert stage.differing(own, expected, 0.5) < 0.004


@pytest.mark.parametrize("kind", ["Math", "VectorMath", "Mix"])
def test_every_operation_computes_what_cycles_does(shot, kind):
    """Each stripe of one card shows contours of one operation."""
    operations = {"Math": converters._MATH, "VectorMath": converters._VECTOR_MATH, "Mix": converters._BLENDS}[kind]
    if kind != "Mix":
        known = getattr(bpy.types, f"ShaderNode{kind}").bl_rna.properties["operation"].enum_items
        operations = [operation for operation in operations if operation in known]

    def build(n):
        place, result = n.place("UV"), 0.0
        x, y = (n("SeparateXYZ", place, out=axis) for axis in range(2))
        first = n("Math", x, 3, -1.1, operation="MULTIPLY_ADD")
        for index, operation in enumerate(operations):
            if kind == "Math":
                value = n(kind, first, 0.7, 0.4, operation=operation)
            elif kind == "Mix":
                value = n(kind, 0.8, x, (0.7, 0.4, 0.9, 1), data_type="RGBA", blend_type=operation)
            else:
                value = n(
                    kind,
                    n("CombineXYZ", first, x, 0.3),
                    0.7 if operation == "SCALE" else (0.7, 0.4, 0.9),
                    (0.1, 0.2, 0.3),
                    operation=operation,
                )
            result = n("Mix", n.above(y, index / len(operations)), result, value)
        return n.above(n("Math", n("Math", result, 2.3, 0.2, operation="MULTIPLY_ADD"), operation="FRACT"))

    shot.cycles.samples = 1
    wear(card(), build)
    assert stage.differing(rendered_by("RAYMARCH")[..., 3:], rendered_by("CYCLES")[..., 3:], 0.5) < 0.002


def test_a_new_value_compiles_no_shader(shot):
    limit = wear(card(), lambda n: n.above(n("TexGradient"))).node_tree.nodes["Math"].inputs[1]
    before, compiles = stage.render(), stage.main_shaders().compiles
    limit.default_value = 0.8
    assert stage.render()[..., 3].sum() < 0.5 * before[..., 3].sum()
    assert stage.main_shaders().compiles == compiles


def test_a_node_that_cannot_be_followed_is_named_only_if_it_matters(shot):
    item = card()
    wear(item, lambda n: n("MixShader", n("AmbientOcclusion"), n("BsdfDiffuse"), n("Emission")))
    assert stage.problems() == []
    wear(item, lambda n: n("AmbientOcclusion")).name = "Grime"
    assert stage.problems()[0].startswith("Grime: its transparency depends on the node Ambient Occlusion")


PANES = {
    "faint": (lambda n: n("BsdfPrincipled", given={"Alpha": 0.05}), 0.95),
    "half": (lambda n: n("BsdfPrincipled", given={"Alpha": 0.5}), 0.5),
    "glass": (lambda n: n("BsdfGlass", given={"Roughness": 0}), 1),
    "principled glass": (lambda n: n("BsdfPrincipled", given={"Transmission Weight": 1, "Roughness": 0.05}), 1),
    "thin glass": (lambda n: n("MixShader", n("Fresnel"), n("BsdfTransparent"), n("BsdfAnisotropic")), 0.96),
    "frosted glass": (lambda n: n("BsdfGlass", given={"Roughness": 0.6}), 0),
}


@pytest.mark.parametrize("name", PANES)
def test_shapes_and_rings_show_through_a_pane(shot, name):
    build, share = PANES[name]
    shot.raymarch.render_samples, wall = 16, stage.collection("Wall")
    bpy.data.objects["Emitter"].raymarch.sonar.receivers = wall
    stage.plane(location=(0, 3, 0), rotation=UPRIGHT, collection=wall)
    stage.shape(color=(1, 0, 0))
    wear(stage.plane(location=(0, -2, 0), rotation=UPRIGHT), build)
    row = stage.render()[SIZE // 2 - 4 : SIZE // 2 + 4].mean(axis=0)  # a varying opacity is dithered
    assert row[SIZE // 2] == pytest.approx(share * np.array((1, 0, 0, 1)), abs=1 / 32)
    assert row[20] == pytest.approx(share * np.array((0, 0, 1, 1)), abs=1 / 32)


def test_panes_behind_each_other_hide_as_much_as_in_cycles(shot):
    shot.raymarch.render_samples = 32
    for depth in range(2):
        wear(stage.plane(location=(0, depth, 0), rotation=UPRIGHT), PANES["half"][0])
    assert rendered_by("RAYMARCH")[..., 3].mean() == pytest.approx(rendered_by("CYCLES")[..., 3].mean(), abs=0.08)


def assert_same_outline(least, tolerance):
    expected, own = rendered_by("CYCLES")[..., 3:], rendered_by("RAYMARCH")[..., 3:]
    assert expected.mean() > least
    assert stage.differing(own, expected, 0.5) < tolerance * expected.mean()


@pytest.mark.parametrize("how", ["parents", "children", "instanced"])
def test_particle_hair(shot, how):
    held = stage.collection("Held", linked=how != "instanced")
    scalp = stage.plane(3, (0.3, 0, -1.5), (0.2, 0.3, 0), held)
    settings = scalp.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    stage.assign(settings, type="HAIR", count=8, hair_length=3, radius_scale=0.25, shape=-0.4)
    if how == "children":
        stage.assign(settings, child_type="SIMPLE", rendered_child_count=2, child_radius=0.6, kink="WAVE")
        scalp.show_instancer_for_render = False
    if how == "instanced":
        stage.instance(held, (-0.5, 0, 0), rotation=(0, 0.5, 0))
    assert_same_outline(0.05, 0.12)  # our strands are square, so their width is right only on average


def test_grease_pencil(shot):
    add = bpy.ops.object.gpencil_add if bpy.app.version < (4, 3) else bpy.ops.object.grease_pencil_add
    shot.render.filter_size = 0
    add(type="MONKEY", location=(-1, 0, 1))
    add(type="STROKE", location=(0.5, 0, -1.2))
    bpy.context.object.scale = (2, 2, 2)
    assert_same_outline(0.06, 0.08)


@pytest.mark.parametrize("how", ["object", "collection", "shader", "indirect", "catcher"])
def test_holdouts_catchers_and_indirect_objects(shot, how):
    """A card on the left stands before a shape, and an ordinary one is on the right."""
    held = stage.collection("Held")
    left, _ = (stage.plane(2, (x, 0, 0), UPRIGHT, collection) for x, collection in ((-1.5, held), (1.5, None)))
    stage.shape(location=(-1.9, 2, 0.6), scale=0.3)
    branch = bpy.context.view_layer.layer_collection.children["Held"]
    left.is_holdout, left.is_shadow_catcher = how == "object", how == "catcher"
    branch.holdout, branch.indirect_only = how == "collection", how == "indirect"
    if how == "shader":
        wear(left, lambda n: n("Holdout"))
    on_left, on_right, on_shape = (44, 23), (44, 73), (56, 23)
    cycles, rings = rendered_by("CYCLES")[..., 3], rendered_by("RAYMARCH")[..., 3]
    assert (cycles[on_left], cycles[on_right]) == pytest.approx((0, 1), abs=0.01)
    assert (rings[on_left], rings[on_right]) == (how == "catcher", 1)
    stage.assign(shot.raymarch, darkness=0.75, strength=0)
    dark = stage.render()[..., 3]
    assert (dark[on_left], dark[on_right], dark[on_shape]) == (0, 0.75, how == "indirect")
