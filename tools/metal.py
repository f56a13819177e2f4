"""Type-checks every variant of every pass as C++, under the rules of Blender's Metal back end. Needs clang.

Name some passes to check only those.
"""

import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from raymarch_addon.core.formulas.formula import compile_formula
from raymarch_addon.core.formulas.starters import STARTERS
from raymarch_addon.render.formulas.features import features_of_formulas
from raymarch_addon.render.gpu.glsl import passes, stages_of
from raymarch_addon.render.gpu.interface import ShaderInterface
from raymarch_addon.render.gpu.variants import variants_of

_HEADER = Path(__file__).with_suffix(".h")
_CLANG = ["clang", "-x", "c++", "-std=c++17", "-fsyntax-only", "-w", "-fno-lax-vector-conversions", "-fno-builtin"]
_READ_WRITE_FORMATS = {"r32f", "rgba16f", "rgba32f"}
_FLOAT_LITERAL = re.compile(r"(?<![\w.])(\d+\.\d*(?:e[+-]?\d+)?|\d+e[+-]?\d+)(?![\w.])")
# Clang lets some of these pass, as in a choice between two vectors, which Metal then makes for each component.
_VECTOR_COMPARISON = re.compile(r"BinaryOperator .*<(.*)> '[^']*ext_vector_type[^']*' '(==|!=)'")
_IMAGE_STORE = re.compile(r"imageStore\((?P<image>\w+),[^;]*;(?P<fence>\s*imageFence\((?P=image)\);)?")
# On Metal an invocation sees its own image writes only after a fence. In these passes and images, no invocation reads
# a texel after writing it, so they go without.
_NEEDS_NO_FENCE = {
    "prune": {"i_cells", "i_ledger", "i_requests"},
    "write_lists": {"i_blocks", "i_cells", "i_ledger", "i_lists", "i_verdict_starts"},
    "scan": {"i_ledger", "i_requests"},
    "shortlist": {"i_ceilings", "i_ledger", "i_lists", "i_requests", "i_verdicts"},
}
_UNFENCED_CONTROL = "imageStore(i_a, at, one); imageFence(i_b); imageLoad(i_a, at);"
# Each of these is valid GLSL, and must fail.
_CONTROLS = (
    "float f(vec3 a) { return a == vec3(0.0) ? 1.0 : 0.0; }",
    "vec3 f(vec3 a, vec3 b) { return a != b ? a : b; }",
    "vec2 f(vec3 a) { return vec2(a); }",
    "float f(float a) { return length(a); }",
    "image2D image; void f() { imageAtomicAdd(image, ivec2(0), 1u); }",
)


def errors_in(code: str) -> list[str]:
    command = [*_CLANG, "-include", str(_HEADER), "-Xclang", "-ast-dump", "-"]
    result = subprocess.run(command, input=_FLOAT_LITERAL.sub(r"\1f", code), capture_output=True, text=True)
    errors = [line for line in result.stderr.splitlines() if "error" in line]
    return errors + [f"{place}: {sign} on vectors" for place, sign in _VECTOR_COMPARISON.findall(result.stdout)]


def unfenced_images(code: str) -> set[str]:
    """Returns the images that the code reads, and also writes with no fence straight after."""
    written = {store["image"] for store in _IMAGE_STORE.finditer(code) if not store["fence"]}
    return written.intersection(re.findall(r"imageLoad\((\w+),", code))


def errors_of(name: str, features: frozenset[str]) -> list[str]:
    stages = stages_of(name, features | {"WRITES_DEPTH"})
    interface = ShaderInterface(stages)
    variables = [declared for stage in stages for declared in stage.declared("in", "out", "flat out")]
    declarations = [
        interface.struct,
        "RsValues rs_values;",
        *(f"sampler2D {texture};" for texture in interface.textures),
        *(f"{variable.type} {variable.name};" for variable in (*interface.images, *variables)),
    ]
    errors = [
        f"{image.name}: Metal cannot both read and write {image.format}"
        for image in interface.images
        if image.format not in _READ_WRITE_FORMATS
    ]
    if len(interface.textures) > 16:
        errors.append("Metal has 16 samplers")
    for stage in stages:
        text = interface.text_of(stage)
        errors += errors_in("\n".join([*declarations, text]))
        for image in sorted(unfenced_images(text) - _NEEDS_NO_FENCE.get(name, set())):
            errors.append(f"{image} is read and written: follow each imageStore with imageFence({image})")
        if re.search(r"discard;(?!\s*return;)", text):
            errors.append("discard does not return on Metal")
    return errors


def _formula_features() -> frozenset[str]:
    """Returns the code of the starters, and of a text that uses all of the language."""
    tutorial = (Path(__file__).parents[1] / "tests/formulas/tutorial.glsl").read_text(encoding="utf-8")
    return features_of_formulas(frozenset(map(compile_formula, (tutorial, *(own.text for own in STARTERS)))))


def main() -> None:
    if passed := [control for control in _CONTROLS if not errors_in(control)]:
        sys.exit(f"The check is blind: it accepts {passed[0]}")
    if not unfenced_images(_UNFENCED_CONTROL):
        sys.exit(f"The check is blind: it accepts {_UNFENCED_CONTROL}")
    variants = [(name, features) for name in sys.argv[1:] or passes() for features in variants_of(name)]
    variants += [("shade", _formula_features())]
    failures = {variant: errors for variant in variants if (errors := errors_of(*variant))}
    for (name, features), errors in failures.items():
        print(
            name,
            *sorted(feature.partition("\n")[0] for feature in features),
            *(f"\n    {error}" for error in errors[:5]),
        )
    print(f"metal: {len(variants) - len(failures)} passed, {len(failures)} failed")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
