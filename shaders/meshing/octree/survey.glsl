// What a cell's eight corners tell of the surface within it. Lengths are in sides of the cell, from its centre.
//
// Each corner drops onto whatever surface is nearest, so a groove or a droplet between them still draws one to itself.

#include "meshing/octree/blocks.glsl"
#include "meshing/planes.glsl"
#include "meshing/slopes.glsl"

#define CELL_REACH 0.52  // a foot that is nearer to the centre than this on every axis lies in the cell

uniform sampler2D t_corner_slopes;

// Where a sample lands on the surface.
struct Foot {
  vec3 point;
  vec3 normal;
};

struct Survey {
  int signs;
  bool holds_foot;
  float error;  // how far one smooth patch would be from the surface
  float least_cosine;
  vec3 mean_normal;
  float turn;    // the most by which the normal changes across the cell
  float wobble;  // and by which it fails to change evenly
  vec3 apex;     // where the tangent planes meet
};

Foot foot_of(vec3 start, vec4 slope, float width)
{
  Foot foot;
  foot.normal = slope_normal(slope);
  foot.point = start - foot.normal * slope_height(slope, width) / width;
  return foot;
}

bool is_in_cell(vec3 point)
{
  return max(abs(point.x), max(abs(point.y), abs(point.z))) < CELL_REACH;
}

vec3 corner_point(int corner)
{
  return vec3(octant_steps(corner)) - 0.5;
}

// How far an arc through both feet sags below its chord, or how high a step lies between them.
float patch_error(Foot first, Foot second, float sag_share)
{
  vec3 chord = second.point - first.point;
  return max(sag_share * abs(dot(chord, second.normal - first.normal)),
             0.5 * abs(dot(chord, second.normal + first.normal)));
}

Survey surveyed(int item, float width)
{
  Survey survey;
  survey.signs = 0;
  survey.holds_foot = false;
  survey.error = 0.0;
  survey.least_cosine = 1.0;
  Planes planes = no_planes();
  vec3 points = vec3(0.0);
  vec3 normals = vec3(0.0);
  vec3 lowest = vec3(RS_FAR);
  vec3 highest = vec3(-RS_FAR);
  int corner = 0;
  do {
    vec4 near_slope = fetch(t_corner_slopes, corner_row(item, corner));
    vec4 far_slope = fetch(t_corner_slopes, corner_row(item, 7 - corner));
    Foot first = foot_of(corner_point(corner), near_slope, width);
    Foot second = foot_of(-corner_point(corner), far_slope, width);
    float cosine = dot(first.normal, second.normal);
    survey.signs |= int(near_slope.w < 0.0) << corner | int(far_slope.w < 0.0) << (7 - corner);
    survey.holds_foot = survey.holds_foot || is_in_cell(first.point) || is_in_cell(second.point);
    // The vertices stand between the surface and its tangent planes, which halves the sag.
    float sag = abs(dot(second.point - first.point, second.normal - first.normal)) / 18.0;
    // The trapezoid rule is exact for any field that curves evenly, however far its distances fall short.
    float rise = (near_slope.w - far_slope.w) / width - dot(corner_point(corner), near_slope.xyz + far_slope.xyz);
    float steepness = max(0.5 * (length(near_slope.xyz) + length(far_slope.xyz)), LEAST_STEEPNESS);
    survey.error = max(survey.error, max(sag, abs(rise) / steepness));
    survey.least_cosine = min(survey.least_cosine, cosine);
    planes = with_plane(with_plane(planes, first.point, first.normal), second.point, second.normal);
    points += first.point + second.point;
    vec3 pair = first.normal + second.normal;
    normals += pair;
    lowest = min(lowest, pair);
    highest = max(highest, pair);
  } while (++corner < 4);
  survey.mean_normal = normals / 8.0;
  survey.turn = sqrt(max(2.0 - 2.0 * survey.least_cosine, 0.0));
  vec3 spread = 0.5 * (highest - lowest);
  survey.wobble = max(spread.x, max(spread.y, spread.z));
  survey.apex = nearest_to_planes(planes, points / 8.0, PLANE_DAMPING);
  return survey;
}
