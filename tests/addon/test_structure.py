"""The layering, Metal's rules for the shaders, and the promises that every setting makes."""

import ast
import re
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import bpy
import checkout
import pytest
import reference

from raymarch_sonar.raymarch_addon import output
from raymarch_sonar.raymarch_addon.render.gpu.constants import MACROS
from raymarch_sonar.raymarch_addon.render.gpu.glsl import passes, stages_of
from raymarch_sonar.raymarch_addon.render.gpu.variants import variants_of

SOURCE = checkout.ROOT / "raymarch_addon"
EVERYWHERE = {"core", "compat", "lifetime"}
MAY_IMPORT = {
    "core": {"core"},
    "scene": {"scene", *EVERYWHERE},
    "render": {"render", *EVERYWHERE},
    "output": {"output", "scene", "render", *EVERYWHERE},
    "authoring": {"authoring", "scene", "render", *EVERYWHERE},
}
NOT_FROM_BLENDER = {"core": {"bpy", "gpu", "mathutils", "bmesh"}, "scene": {"gpu"}, "render": {"bpy"}}


def imports_of(path):
    """The full name of everything that a file imports. Ours start with "raymarch_addon"."""
    package = ".".join(path.relative_to(checkout.ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_layers_import_only_downwards(layer):
    imports = [(path, name.split(".")) for path in (SOURCE / layer).rglob("*.py") for name in imports_of(path)]
    assert any(parts[0] == SOURCE.name for _, parts in imports)
    for path, parts in imports:
        assert parts[0] not in NOT_FROM_BLENDER.get(layer, ()), path
        assert parts[0] != SOURCE.name or parts[1] in MAY_IMPORT[layer], path


def test_output_reads_from_the_top_down():
    """Its docstring lists the packages. A module beside them counts as a package of its own."""
    packages = re.findall(r"\w+", output.__doc__.partition(":")[2])
    assert set(packages) == {path.parent.name for path in (SOURCE / "output").glob("*/__init__.py")}
    uses = defaultdict(set)
    for path in (SOURCE / "output").rglob("*.py"):
        user = path.relative_to(SOURCE / "output").parts[0].removesuffix(".py")
        uses[user] |= {name.split(".")[2] for name in imports_of(path) if name.startswith("raymarch_addon.output.")} - {
            user
        }
    for index, package in enumerate(packages):
        assert not uses[package] & set(packages[:index]), package
    TopologicalSorter(uses).prepare()  # raises on any cycle


def test_types_are_real_and_no_public_class_name_has_two_meanings():
    texts = [path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py")]
    assert sum(len(re.findall(r"\bAny\b", text)) for text in texts) < 250
    assert not [text for text in texts if "# mypy:" in text]
    names = Counter(name for text in texts for name in re.findall(r"^class ([A-Z]\w*)", text, re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []


def test_version_differences_stay_in_compat():
    assert [
        path.name for path in SOURCE.rglob("*.py") if re.search(r"app\.version\b", path.read_text(encoding="utf-8"))
    ] == ["compat.py"]


METAL_WORDS = """half constant device thread threadgroup kernel vertex fragment st equal sampler texture patch
alignas alignof and asm auto catch char class compl decltype delete double enum explicit export extern friend goto
inline long mutable namespace new not operator or private protected public register short signed sizeof
static template this throw try typedef typename union unsigned using virtual volatile xor"""
TYPE = r"(?:void|float|int|uint|bool|[iub]?vec[234]|mat[34]|[A-Z][a-z]\w*)"


@pytest.mark.parametrize("name", passes())
def test_shaders_avoid_the_names_and_forms_that_blenders_metal_back_end_breaks(name):
    """tools/metal.py checks their types."""
    stages = [stage for features in variants_of(name) for stage in stages_of(name, features)]
    text = "\n".join(dict.fromkeys(line for stage in stages for line in stage.lines)).replace("equal(", "(")
    assert not set(re.findall(r"[A-Za-z_]\w*", text)) & set(METAL_WORDS.split())
    assert not re.search(r"^const\b", text, re.MULTILINE), "use a macro, not a global constant"
    assert not re.search(r"[(,]\s*(?:out|inout)\b", text), "return a struct: a swizzle cannot be passed as out"
    assert not re.search(rf"{TYPE}\s*\[", text), "no array values"
    assert not re.search(r"#line \d+ \d", text)
    for arguments in re.findall(r"\bmat3\(((?:[^()]|\([^()]*\))*)\)", text):
        assert re.sub(r"\([^()]*\)", "", arguments).count(",") == 2, "build matrices from columns"
    # Uniforms and constants become macros or members, so no variable may share a name with one.
    declared = set(re.findall(rf"\b{TYPE} (\w+)", text))
    assert not declared & ({declaration.name for stage in stages for declaration in stage.declarations} | set(MACROS))
    assert not [word for word in declared if re.match(r"(srgb|linear)_to_|rgb_to_|hsv_to_", word)], (
        "Blender defines those"
    )


def groups():
    own = bpy.types.Object.bl_rna.properties["raymarch"].fixed_type
    return [
        own,
        own.properties["sonar"].fixed_type,
        own.properties["sdf"].fixed_type,
        bpy.types.Scene.bl_rna.properties["raymarch"].fixed_type,
    ]


def test_every_setting_has_a_tooltip_and_can_be_overridden():
    settings = [
        setting
        for group in groups()
        for setting in group.properties
        if setting.is_runtime and setting.identifier != "name"
    ]
    assert len(settings) > 80
    assert [setting.identifier for setting in settings if not (setting.description and setting.is_overridable)] == []


def test_the_settings_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run: python3 tools/dev.py docs"


SCRIPTS = re.findall(
    r"```python\n(.*?)```", (checkout.ROOT / "docs/scripting.md").read_text(encoding="utf-8"), re.DOTALL
)


@pytest.mark.parametrize("number", range(len(SCRIPTS)))
def test_the_manuals_scripts_run(startup_scene, tmp_path, monkeypatch, number):
    monkeypatch.chdir(tmp_path)
    startup_scene.render.resolution_percentage = 4
    exec(SCRIPTS[number], {})
    assert any(item.raymarch.role != "NONE" for item in startup_scene.objects)
