"""Turns an octree into a closed mesh with crisp edges, by dual contouring.

The method is that of Ju et al., "Dual Contouring of Hermite Data" (2002), with a vertex for each sheet in a cell
so that the mesh stays manifold.
"""

from typing import NamedTuple

from ...core.arrays import Array
from ...core.meshing.assembly import Contour
from ..gpu.variants import RELAXES
from .sampler import MATERIAL_TABLES, Sampler
from .tables import Download, Job, Tables, counted

_RELAXATIONS = 2
# These bound the work of one invocation.
_WALK_COST = 256
_MOST_ROOT_STEPS = 8
_MOST_BORDER_PROBES = 16


class MaterialVariation(NamedTuple):
    """Says what differs between the shapes, and so has to be sampled."""

    varying: tuple[str, ...]  # of `MATERIAL_TABLES`
    has_labels: bool
    constant: Array  # one row of `SAMPLED_MATERIAL`, for all that does not vary


def count_faces(tables: Tables, blocks: int) -> "Job[int]":
    return (yield from counted(tables.run_counting("claim_edges", 8 * blocks, cost=_WALK_COST)))


def contour(tables: Tables, sampler: Sampler, variation: MaterialVariation, blocks: int, faces: int) -> "Job[Contour]":
    """Meshes the octree whose faces have just been counted."""
    vertices = yield from _connect(tables, blocks, faces)
    _place_vertices(tables, sampler, variation, faces, vertices)
    tables.values["u_has_labels"] = variation.has_labels
    rough = yield from counted(tables.run_counting("find_rough", faces))

    requests = [Download(tables["faces"], faces)]
    requests += [Download(tables[name], vertices) for name in ("positions", "normals", *variation.varying)]
    _shade_rough_faces(tables, sampler, variation, faces, rough)
    requests += [Download(tables["folds"], rough)]
    requests += [Download(tables[name], 6 * rough) for name in ("corner_normals", *variation.varying)]
    quads, positions, normals, *rest = yield requests
    count = len(variation.varying)
    folds, corner_normals = rest[count : count + 2]
    columns = [MATERIAL_TABLES.index(name) for name in variation.varying]
    materials = dict(zip(columns, zip(rest[:count], rest[count + 2 :], strict=True), strict=True))
    faces_and_folds = quads.astype("i4"), folds.astype("i4")
    return Contour(positions, normals, *faces_and_folds, corner_normals, variation.constant, materials)


def _connect(tables: Tables, blocks: int, faces: int) -> "Job[int]":
    """Adds the table of the faces' vertices, and returns the number of those."""
    tables.add("face_edges", faces, "R32F")
    tables.run("list_faces", 8 * blocks)
    for name in ("twins", "untangled_twins", "fans"):
        tables.add(name, 4 * faces, "R32F")
    tables.run("glue", 2 * faces, cost=_WALK_COST)
    tables.run("find_fans", faces, cost=_WALK_COST)
    tables.run("untangle", 2 * faces, cost=_WALK_COST)
    tables.swap("twins", "untangled_twins")
    vertices = yield from counted(tables.run_counting("find_fans", faces, cost=_WALK_COST))
    tables.add("faces", faces)
    tables.add("first_corners", vertices, "R32F")
    tables.run("number_vertices", faces)
    for name in ("untangled_twins", "fans"):
        del tables[name]
    return vertices


def _place_vertices(tables: Tables, sampler: Sampler, variation: MaterialVariation, faces: int, vertices: int) -> None:
    """Adds the tables of the vertices' positions, normals and materials."""
    for name in ("crossings", "crossing_normals"):
        tables.add(name, faces)
    tables.run("crossings", faces, sampler.features, _MOST_ROOT_STEPS * sampler.cost)
    for name in ("points", "positions", "normals", "mean_normals"):
        tables.add(name, vertices)
    tables.run("fit", vertices, cost=_WALK_COST)
    for _ in range(_RELAXATIONS):
        tables.swap("points", "positions")
        tables.run("fit", vertices, frozenset({RELAXES}), _WALK_COST)
    for name in ("crossings", "crossing_normals", "face_edges", "distances", "blocks", "states", "surroundings"):
        del tables[name]

    sampler.sample_slopes(tables, vertices)
    tables.run("settle", vertices)
    tables["glasses"] = tables.device.blank  # passes read it only where there are labels
    if variation.has_labels:
        sampler.sample_materials(tables, vertices, t_points=tables["positions"])
        tables.run("borders", vertices, sampler.features, _MOST_BORDER_PROBES * sampler.cost)
        tables.swap("points", "positions")
    if variation.varying:
        sampler.sample_materials(tables, vertices, t_points=tables["positions"])


def _shade_rough_faces(tables: Tables, sampler: Sampler, variation: MaterialVariation, faces: int, rough: int) -> None:
    """Adds the table of their folds, and those of the normals and materials at the corners of their halves."""
    tables.add("rough_faces", rough, "R32F")
    tables.add("points", 4 * rough)
    tables.run("list_rough", faces if rough else 0)
    sampler.sample_slopes(tables, 4 * rough)
    has_nodes = "glasses" in variation.varying
    if has_nodes:
        sampler.sample_materials(tables, 4 * rough)
    tables["middles"], tables["middle_slopes"] = tables["points"], tables["slopes"]
    tables["middle_glasses"] = tables["glasses"]
    tables.add("folds", rough)
    tables.add("points", 6 * rough)
    tables.run("fold", rough, u_has_nodes=has_nodes)
    sampler.sample_slopes(tables, 6 * rough)
    if variation.varying:
        sampler.sample_materials(tables, 6 * rough)
    tables.add("corner_normals", 6 * rough)
    tables.run("corner_normals", 6 * rough)
