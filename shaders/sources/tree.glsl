// Walks a tree of core/sources/tree.py with no stack: one bit for each level notes whether a sibling is still due.

#include "common/helpers.glsl"

struct Walk {
  int node;  // 0 at the end
  int trail;
};

Walk walk_from_root()
{
  Walk walk;
  walk.node = 1;
  walk.trail = 0;
  return walk;
}

// Moves on to the nearest sibling that is still due.
Walk skip_subtree(Walk walk)
{
  int climb = max(findLSB(walk.trail), 0);
  walk.node = walk.trail == 0 ? 0 : (walk.node >> climb) ^ 1;
  walk.trail = (walk.trail >> climb) ^ 1;
  return walk;
}

// Moves into the children whose gaps are under the limit, the nearer one first.
Walk descend(Walk walk, vec2 gaps, float limit)
{
  if (min(gaps.x, gaps.y) >= limit) {
    return skip_subtree(walk);
  }
  walk.node = 2 * walk.node + int(gaps.y < gaps.x);
  walk.trail = 2 * walk.trail + int(max(gaps.x, gaps.y) < limit);
  return walk;
}

// Returns the distance to a box, negative inside. Nothing that the box holds has a lower signed distance.
float box_gap(vec3 point, vec3 low, vec3 high)
{
  vec3 beyond = max(low - point, point - high);
  return length(max(beyond, 0.0)) + min(max(beyond.x, max(beyond.y, beyond.z)), 0.0);
}
