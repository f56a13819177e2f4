"""The choice of resolution, against simple models of a frame's cost."""

import pytest

from raymarch_sonar.raymarch_addon.core.pacing import DrawTimeForecast, Pacer, PlaybackTimer
from raymarch_sonar.raymarch_addon.core.rect import Rect

FRAME_TIME = 1 / 30


def played(pacer, fixed, at_full_resolution, frames=20, elsewhere=0.0):
    resolutions = []
    for _ in range(frames):
        resolutions.append(pacer.resolution)
        pacer.record(fixed + at_full_resolution * pacer.resolution**2, FRAME_TIME, elsewhere)
    return resolutions


@pytest.mark.parametrize(("seconds", "settled"), [(0.02, 1), (0.05, 0.71), (0.1, 0.5), (0.2, 0.35), (5, 0.25)])
def test_the_second_frame_has_the_finest_step_that_holds_the_rate(seconds, settled):
    assert set(played(Pacer(), 0, seconds)[1:]) == {settled}


@pytest.mark.parametrize("fixed", [0, 0.003])
@pytest.mark.parametrize("blender", [0.002, 0.015, 0.022])
def test_playback_learns_what_blender_takes_and_then_runs_on_time_without_flicker(blender, fixed):
    pacer, playback, now, intervals, resolutions = Pacer(), PlaybackTimer(), 0.0, [], []
    for _ in range(30):
        resolutions.append(pacer.resolution)
        seconds = fixed + 0.04 * pacer.resolution**2
        pacer.record(seconds, FRAME_TIME, playback.elsewhere(now, seconds, FRAME_TIME, is_playing=True))
        intervals.append(max(blender + seconds, FRAME_TIME))
        now += intervals[-1]
    (resolution,) = set(resolutions[5:])
    assert max(intervals[5:]) <= 1.1 * FRAME_TIME
    assert resolution >= (0.71 if blender < 0.01 else 0.35)


def test_it_climbs_back_when_the_scene_gets_light():
    pacer = Pacer()
    played(pacer, 0, 5)
    assert played(pacer, 0, 0.01)[:6] == [0.25, 0.35, 0.5, 0.71, 1, 1]


@pytest.mark.parametrize(("fixed", "elsewhere", "tried"), [(0.2, 0, 0.35), (0, 0.2, 0.25)])
def test_it_keeps_the_resolution_where_the_time_goes_elsewhere_and_tries_again_after_a_rest(fixed, elsewhere, tried):
    pacer = Pacer()
    assert played(pacer, fixed, 0.01, 6, elsewhere) == [1, tried, 1, 1, 1, 1]
    pacer.rest()
    assert played(pacer, 0, 0.1)[-1] == 0.5


@pytest.mark.parametrize("seconds", [0.5, 3, 40, 250])
def test_no_redraw_is_forecast_to_take_over_a_second(seconds):
    forecast = DrawTimeForecast()
    forecast.record(seconds / 16, 1e9 / 16)
    assert min(seconds, 0.2) <= seconds * forecast.resolution(1e9) ** 2 <= 1
    assert min(seconds, 0.2) <= seconds / forecast.strips(1e9) <= 1


def test_the_overhead_of_a_coarse_frame_does_not_send_a_light_scene_into_strips():
    forecast = DrawTimeForecast()
    forecast.record(0.5, 1e9)
    forecast.record(0.1, 1e9 / 16, resolution=0.25)
    assert forecast.strips(1e9) == 1
    forecast.record(0.6, 1e9 / 16, resolution=0.25)
    assert forecast.strips(1e9) > 30


def test_overhead_does_not_shrink_the_strips_without_end():
    forecast = DrawTimeForecast()
    forecast.record(2, 1e9)
    for _ in range(20):
        strips = forecast.strips(1e9)
        forecast.record(0.4 + 2 / strips, 1e9 / strips, is_part=True)
    assert forecast.strips(1e9) <= 8


@pytest.mark.parametrize("most", [1, 7, 30, 45, 10_000])
def test_the_pieces_of_a_draw_cover_each_pixel_once(most):
    pieces = list(Rect(3, 5, 20, 11).pieces(most))
    pixels = [(x + i, y + j) for x, y, width, height in pieces for i in range(width) for j in range(height)]
    assert sorted(pixels) == [(x, y) for x in range(3, 23) for y in range(5, 16)]
    assert max(piece.width * piece.height for piece in pieces) <= most
