"""States the documented formulas in plain numpy. Nothing here uses the add-on's code."""

import bpy
import numpy as np


def norm(vectors):
    return np.linalg.norm(vectors, axis=-1)


def dot(first, second):
    return (first * second).sum(axis=-1)


def smoothstep(low, high, value):
    share = np.clip((value - low) / max(high - low, 1e-12), 0, 1)
    return share * share * (3 - 2 * share)


def camera_rays(scene):
    """Returns an origin and a unit direction for each pixel, from the corners of the camera's frame."""
    bpy.context.view_layer.update()
    render, camera = scene.render, scene.camera
    width, height = (side * render.resolution_percentage // 100 for side in (render.resolution_x, render.resolution_y))
    _, bottom_right, bottom_left, top_left = np.array(camera.data.view_frame(scene=scene))
    x, y = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    on_frame = bottom_left + x[..., None] * (bottom_right - bottom_left) + y[..., None] * (top_left - bottom_left)
    if camera.data.type == "ORTHO":
        origins, directions = on_frame * (1, 1, 0), np.broadcast_to((0, 0, -1.0), on_frame.shape)
    else:
        origins, directions = 0 * on_frame, on_frame / norm(on_frame)[..., None]
    matrix = np.array(camera.matrix_world)
    return origins @ matrix[:3, :3].T + matrix[:3, 3], directions @ matrix[:3, :3].T


def hit_sphere(origins, directions, centre, radius):
    """Returns the distance along each ray, which is infinite for a miss."""
    along = dot(np.asarray(centre) - origins, directions)
    squared = radius**2 - norm(origins + along[..., None] * directions - centre) ** 2
    return np.where((squared > 0) & (along > 0), along - np.sqrt(np.abs(squared)), np.inf)


def hit_box(origins, directions, centre, half_size):
    inverse = 1 / np.where(directions == 0, 1e-30, directions)
    ends = (np.asarray(centre) - origins) * inverse, np.abs(np.asarray(half_size) * inverse)
    enter, leave = (ends[0] - ends[1]).max(axis=-1), (ends[0] + ends[1]).min(axis=-1)
    return np.where((enter <= leave) & (enter > 0), enter, np.inf)


def hit_floor(origins, directions, half_size=20):
    return hit_box(origins, directions, (0, 0, 0), (half_size, half_size, 1e-9))


def points_at(origins, directions, distances):
    """Returns the points along the rays. Misses lie far out of every emitter's range."""
    return origins + np.minimum(distances, 1e9)[..., None] * directions


def continuous(sonar, distance, travelled):
    w = ((distance - travelled) / sonar.interval) % 1
    return sonar.amplitude * (w**sonar.exponent + (1 - w) ** (4 * sonar.exponent)) / 2


def pulse(sonar, distance, travelled):
    x = (travelled - distance) / sonar.interval
    nearness = np.clip(1 - np.abs(x), 0, 1)
    return sonar.amplitude / 2 * np.where(x >= 0, nearness**sonar.exponent, nearness ** (4 * sonar.exponent))


def faded(sonar, cover, distance):
    fade = 1 - smoothstep(sonar.range * (1 - sonar.falloff), sonar.range, distance)
    return np.clip(cover, 0, 1) * fade * (distance <= sonar.range)


def mixed(picture, color, cover):
    return picture + cover[..., None] * (np.array((*color, 1)) - picture)


def with_rings(picture, points, emitters, seconds):
    for emitter in sorted(emitters, key=lambda emitter: emitter.name):
        sonar = emitter.raymarch.sonar
        distance = norm(points - emitter.matrix_world.translation)
        picture = mixed(
            picture, sonar.color, faded(sonar, continuous(sonar, distance, sonar.speed * seconds), distance)
        )
    return picture


def smin(a, b, k):
    return np.minimum(a, b) - (np.maximum(k - np.abs(a - b), 0) ** 2 / (4 * k) if k else 0)


def combined(operation, a, b, k):
    """Returns the distance, and the share of the second operand's material."""
    if operation == "PAINT":
        return a, 1 - smoothstep(-k, k, b)
    flip, second = {"UNION": (1, b), "SUBTRACT": (-1, b), "INTERSECT": (-1, -b)}[operation]
    losing = (np.maximum(k - np.abs(flip * a - second), 0) / k) ** 2 / 2 if k else 0
    return flip * smin(flip * a, second, k), np.where(second < flip * a, 1 - losing, losing)


def box_distance(points, half_size):
    beyond = np.abs(points) - half_size
    return norm(np.maximum(beyond, 0)) + np.minimum(beyond.max(axis=-1), 0)


def to_local(item, points):
    inverse = np.linalg.inv(np.array(item.matrix_world))
    return points @ inverse[:3, :3].T + inverse[:3, 3]


def in_polygon(points, corners):
    inside = np.zeros(len(points), bool)
    x, y = points[:, 0], points[:, 1]
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside


def _star(p, radii):
    angles = np.arange(len(radii)) * 2 * np.pi / len(radii)
    return in_polygon(p, np.stack([np.sin(angles), np.cos(angles)], axis=1) * np.array(radii)[:, None])


def _near_path(p, path, radii):
    return (norm(p[:, None] - path) < radii).any(axis=1)


def is_inside(sdf, p):
    """Says whether points in the empty's space lie in its shape, by the shape's definition and no distances."""
    x, y, z = p.T
    radial, in_slab, along = np.hypot(x, y), np.abs(z) < 1, np.linspace(0, 1, 1500)
    match sdf.shape:
        case "SPHERE":
            return norm(p) < 1
        case "BOX":
            return (np.abs(p) < 1).all(axis=1)
        case "CYLINDER":
            return in_slab & (radial < 1)
        case "CONE":
            return in_slab & (radial < (1 - z) / 2)
        case "PYRAMID":
            return in_slab & (np.maximum(abs(x), abs(y)) < (1 - z) / 2)
        case "PLANE":
            return z < 0
        case "TORUS":
            return np.hypot(radial - 1, z) < sdf.thickness
        case "PRISM":
            return in_slab & _star(p, [1] * sdf.sides)
        case "STAR":
            return in_slab & _star(p, [1, sdf.inner_radius] * sdf.sides)
        case "CAPSULE" | "TAPERED_CAPSULE":
            top = 0.5 * (sdf.taper if sdf.shape == "TAPERED_CAPSULE" else 1)
            return _near_path(p, np.outer(-0.5 + along * (1.5 - top), (0, 0, 1)), 0.5 + along * (top - 0.5))
        case "ARC":
            angles = (along - 0.5) * sdf.angle
            return _near_path(p, np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1), sdf.thickness)
        case "GYROID":
            q = p * np.pi * sdf.turns
            return (np.abs(p) < 1).all(axis=1) & (np.abs(dot(np.sin(q), np.cos(q[:, [1, 2, 0]]))) < 1.5 * sdf.thickness)
        case "HELIX":
            # The wire's section in the plane through the axis: an ellipse that narrows towards the axis.
            pitch = 2 / sdf.turns
            heights = (np.arctan2(y, x)[:, None] / (2 * np.pi) + np.arange(-9, 10)) * pitch
            off = np.abs(z[:, None] - heights).min(axis=1) * np.cos(np.arctan(pitch / (2 * np.pi)))
            return in_slab & (np.hypot(radial - 1, off * np.minimum(radial, 1)) < sdf.thickness)
    raise ValueError(sdf.shape)


def surface_between(inside, points):
    """Returns points on the surface, by bisection between pairs of the given ones."""
    marks = inside(points)
    count = min(marks.sum(), (~marks).sum(), 150)
    assert count > 10
    inner, outer = points[marks][:count], points[~marks][:count]
    for _ in range(24):
        middle = (inner + outer) / 2
        is_in = inside(middle)[:, None]
        inner, outer = np.where(is_in, middle, inner), np.where(is_in, outer, middle)
    return inner
