"""What rings in materials add to a frame. Each function yields rows of work, goal and result."""

import re
import statistics
import tempfile

import bpy
import numpy as np
import reveal_room
import scenes
import stage
import timing
from grass_walk import grass_walk, walker, with_material
from timing import ms

from raymarch_sonar.raymarch_addon import compat

SIZE, SAMPLES, ROUNDS = (320, 180), 64, 2


def _for_cycles(scene):
    bpy.data.batch_remove(bpy.data.node_groups)  # Any wave nodes of an earlier scene would be kept current.
    stage.assign(scene.render, engine="CYCLES", resolution_x=SIZE[0], resolution_y=SIZE[1])
    stage.assign(scene.cycles, samples=SAMPLES, use_denoising=False, use_adaptive_sampling=False)
    return scene


def _room():
    """Returns a scene with a lamp, a cube and Suzannes in three finishes, on a glossy floor."""
    scene = scenes.on_a_floor((7.4, -6.9, 5))
    stage.cube()
    items = [stage.assign(scene.objects["Plane"], location=(0, 0, -1))]
    for x, y in ((2.5, 0), (0, -2.5), (-1, 3)):
        bpy.ops.mesh.primitive_monkey_add(location=(x, y, 0))
        items.append(bpy.context.view_layer.objects.active)
        items[-1].modifiers.new("Smooth", "SUBSURF")
    for item, finish in zip(items, ("Coat Weight", "Metallic", "Transmission Weight", "Alpha"), strict=True):
        item.data.materials.append(bpy.data.materials.new(finish))
        compat.ensure_node_tree(item.data.materials[0]).nodes["Principled BSDF"].inputs[finish].default_value = 1
    return _for_cycles(scene)


def _render_times():
    """Returns the time of the render engine alone, and that of the whole frame with the add-on's work."""
    moments = []

    def note(*_):  # The engine reports its first step once all the handlers of the frame have run.
        moments.append(timing.clock())

    bpy.app.handlers.render_stats.append(note)
    started = timing.clock()
    bpy.ops.render.render()
    ended = timing.clock()
    bpy.app.handlers.render_stats.remove(note)
    return ended - moments[0], ended - started


def _added(plain, changed):
    """Takes each round's pair of times."""
    own, whole = (np.array(changed) / plain - 1).T
    spread = f"{own.min():.0%} to {own.max():.0%}, on {ms(np.min(plain, axis=0)[0])}"
    return f"**{statistics.median(own):.0%}** ({spread}); the whole frame {statistics.median(whole):.0%}"


def _native_against_plain(scene):
    times = {"LAYER": [], "NATIVE": []}  # With no compositor, the first draws no sonar.
    for mode in list(times) * (ROUNDS + 1):
        scene.raymarch.render_sonar = mode
        times[mode].append(_render_times())
    return _added(*(own[1:] for own in times.values()))


def _pulses(count, **look):
    rng = np.random.default_rng(0)
    for _ in range(count):
        emitter = stage.emitter(rng.uniform(-4, 4, 3) * (1, 1, 0.1), mode="PULSES", speed=rng.uniform(1, 4), **look)
        stage.key(emitter, "raymarch.sonar.pulse", {-24: 1})


def native_sonar(options):
    cases = {
        "8 pulses": (8, {}, "25%"),
        "32 pulses": (32, {}, "60%"),
        "8 pulses with a grid and line of sight": (8, {"pattern": "GRID", "line_of_sight": True}, "100%"),
    }
    for name, (count, look, goal) in cases.items():
        if re.search(options.only, name):
            scene = _room()
            _pulses(count, **look)
            work = f"Native sonar in Cycles, {name}, {SAMPLES} samples at {SIZE[1]}p"
            yield work, f"at most {goal} more", _native_against_plain(scene)


def walk_in_grass(_options):
    scene = _for_cycles(grass_walk()[0])
    for frame in (20, 245):
        scene.frame_set(frame)
        yield (
            f"Native sonar in Cycles, a walk in grass, frame {frame} of 46 footfalls",
            "",
            _native_against_plain(scene),
        )


def _materialise(items):
    stage.select(*items)
    bpy.ops.raymarch.add_wave_effect(effect="MATERIALISE")


def materialise(_options):
    """The walk starts in the room, and by the later frames all of the room has been revealed."""
    frames, times = (60, 245, 5900), {}
    for footfalls in (1, 1000):
        scene = _room()
        walker(footfalls, start=(-4, -1, -1))
        scene.frame_end = 6000
        _materialise([item for item in scene.objects if item.type == "MESH"])
        for frame in frames:
            scene.frame_set(frame)
            times[footfalls, frame] = [_render_times() for _ in range(ROUNDS)]
    for frame in frames:
        work = f"Materialise on the whole room under 1,000 footfalls against one pulse, frame {frame}"
        yield work, "at most 50% more", _added(times[1, frame], times[1000, frame])


def linked_props(_options):
    """The plain room shows all its props. With the effect, they are hidden, half revealed, and all there."""
    frames, times = (1, 11, reveal_room.FRAMES), {}
    with tempfile.TemporaryDirectory() as folder:
        scene = _for_cycles(scenes.fresh())
        props = reveal_room.furnish(folder).props
        for _ in range(ROUNDS):
            times.setdefault("plain", []).append(_render_times())
            _materialise(props)
            for frame in frames:
                scene.frame_set(frame)
                times.setdefault(frame, []).append(_render_times())
            bpy.ops.raymarch.remove_wave_effect()
    for frame in frames:
        work = f"A room whose linked props materialise, against the plain room, frame {frame} of {reveal_room.FRAMES}"
        yield work, "", _added(times["plain"], times[frame])


def _hand_made_front(tree, emitter):
    """Returns the nodes that an artist would make for one pulse's colour and cover, on the present frame."""
    distance = stage.assign(tree.nodes.new("ShaderNodeVectorMath"), operation="DISTANCE")
    tree.links.new(tree.nodes.new("ShaderNodeNewGeometry").outputs["Position"], distance.inputs[0])
    distance.inputs[1].default_value, source = emitter.location, distance.outputs["Value"]
    crest = emitter.raymarch.sonar.speed * 25 / 24
    for operation, operands in (("SUBTRACT", [crest]), ("ABSOLUTE", []), ("MULTIPLY_ADD", [-1, 1]), ("POWER", [8])):
        node = stage.assign(tree.nodes.new("ShaderNodeMath"), operation=operation, use_clamp=operation != "SUBTRACT")
        tree.links.new(source, node.inputs[0])
        for socket, value in zip(node.inputs[1:], operands, strict=False):
            socket.default_value = value
        source = node.outputs[0]
    color = tree.nodes.new("ShaderNodeRGB").outputs[0]
    color.default_value = (*emitter.raymarch.sonar.color, 1)
    return color, source


def _wave_front(tree, _emitter):
    bpy.ops.raymarch.make_wave_nodes()
    wave = stage.assign(tree.nodes.new("ShaderNodeGroup"), node_tree=bpy.data.node_groups["Sonar Wave"])
    return wave.outputs["Color"], wave.outputs["Cover"]


def _foggy_room(front):
    """Without a front of its own in the fog's material, the room has native sonar."""
    scene = _room()
    scene.cycles.samples = SAMPLES // 8
    emitter = stage.emitter(mode="PULSES", speed=3, fog=1)
    stage.key(emitter, "raymarch.sonar.pulse", {-24: 1})
    tree = with_material(stage.cube((0, 0, 1.1), (5, 5, 2)), "Fog", (1, 1, 1)).active_material.node_tree
    volume, output = tree.nodes.new("ShaderNodeVolumePrincipled"), tree.get_output_node("ALL")
    volume.inputs["Density"].default_value = 0.05
    tree.links.remove(output.inputs["Surface"].links[0])
    tree.links.new(volume.outputs[0], output.inputs["Volume"])
    if front:
        for source, name in zip(front(tree, emitter), ("Emission Color", "Emission Strength"), strict=True):
            tree.links.new(source, volume.inputs[name])
    else:
        scene.raymarch.render_sonar = "NATIVE"
    return [_render_times() for _ in range(ROUNDS)]


def fog(_options):
    hand_made = _foggy_room(_hand_made_front)
    yield "One front in fog, native against hand-made", "at most 100% more", _added(hand_made, _foggy_room(None))
    yield "The same from the wave nodes", "", _added(hand_made, _foggy_room(_wave_front))


def _distinct_materials(count, variant):
    """Returns cubes whose materials all differ in structure, so that EEVEE compiles each one."""
    cubes = []
    operations = ("SINE", "COSINE", "SQRT", "FRACT", "ABSOLUTE", "ARCTANGENT", "TANH")
    for index in range(count):
        cubes.append(with_material(stage.cube((index % 5 - 2, index // 5 - 2, -0.6), 0.4), "Prop", (0.5, 0.5, 0.5)))
        tree = cubes[-1].active_material.node_tree
        source = tree.nodes.new("ShaderNodeNewGeometry").outputs["Position"]
        for digit in (index % 7, index // 7, variant):
            node = stage.assign(tree.nodes.new("ShaderNodeMath"), operation=operations[digit])
            tree.links.new(source, node.inputs[0])
            source = node.outputs[0]
        tree.links.new(source, tree.nodes["Principled BSDF"].inputs["Roughness"])
    return cubes


def eevee_first_frame(_options):
    """Set MESA_SHADER_CACHE_DISABLE=true, or a second run finds the shaders compiled."""
    times = []
    for variant, (count, has_effect) in enumerate(((1, False), (20, False), (20, True))):
        scene = scenes.on_a_floor((7.4, -6.9, 5))
        stage.assign(scene.render, engine=compat.EEVEE, resolution_x=SIZE[0], resolution_y=SIZE[1])
        scene.eevee.taa_render_samples = 4
        cubes = _distinct_materials(count, variant)
        walker(46, start=(-4, -1, -1))
        if has_effect:
            _materialise(cubes)
        scene.frame_set(60)
        times.append(timing.seconds(bpy.ops.render.render))
    engine, plain, changed = times  # The first compiles EEVEE's own shaders, which any first frame must do too.
    result = f"**{(engine + changed) / (engine + plain):.2f}x** (on {ms(engine + plain)}); "
    result += f"once EEVEE has started, {changed / plain:.2f}x (on {ms(plain)})"
    yield "EEVEE's first frame of 20 materials, with Materialise", "at most twice the plain one", result


ROWS = [native_sonar, walk_in_grass, materialise, linked_props, fog, eevee_first_frame]
