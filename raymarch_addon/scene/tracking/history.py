"""Remembers where emitters stood, and how fast their waves ran, at other frames.

Drawing may not evaluate other frames. So readers ask, and get the last known answer; `work` finds the
true ones a moment later. Any edit makes all the answers stale, and so does the start of a render.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.arrays import Array
from ...lifetime import release_with_file
from ..access import present, scene_of
from ..animation import rides_on_simulation
from ..properties.settings import settings_of
from ..properties.sonar import RaymarchSonar
from ..values import getter
from .changes import ChangeListener, Changes, publish, uid_of
from .frame_range import shot_range
from .jobs import is_render_job_running
from .objects import instance_path
from .other_frames import evaluate_edits, evaluating_other_frames, stands_for
from .rigid_bodies import CacheState, cache_state

Answer = Any  # a matrix, matrices by path, or the value of a setting, as the query asks


class Query(NamedTuple):
    scene: int
    subject: int
    setting: str = ""  # the sonar setting to read; empty for the world matrix
    instancer: int = 0  # if set, the answer is the matrix of each of its instances of the subject, by path


class History:
    def __init__(self) -> None:
        self.revision = 0
        self.is_for_render = False  # set while a render runs
        self.is_working = False
        self._listener = ChangeListener()
        self._fresh: dict[Query, dict[float, Answer]] = defaultdict(dict)
        self._stale: dict[Query, dict[float, Answer]] = defaultdict(dict)
        self._wanted: dict[tuple[int, float], set[Query]] = defaultdict(set)  # by scene and frame
        self._timing: dict[int, tuple[float, ...]] = {}
        self._simulations: dict[int, CacheState] = {}

    @property
    def is_settled(self) -> bool:
        return not self._wanted

    def invalidate(self, scene: Scene) -> None:
        """Marks all answers as stale if anything has been edited."""
        # A change of frame can hide the update of these settings.
        timing = scene.render.fps, scene.render.fps_base, *shot_range(scene)
        retimed = self._timing.setdefault(scene.session_uid, timing) != timing
        self._timing[scene.session_uid] = timing
        changes = self._listener.take()
        # A render in a window causes other updates on every frame, and resets everything when it ends.
        is_edited = changes.reset or changes.edited or (changes.settings and not is_render_job_running())
        if (is_edited or retimed) and self._fresh:
            for query, answers in self._fresh.items():
                self._stale[query] |= answers
            self._fresh.clear()
            self.revision += 1
        self._follow_simulation(scene)

    def _follow_simulation(self, scene: Scene) -> None:
        """Playing fills the rigid bodies' cache with no edit. What was read from the frames that it gained is void."""
        now = cache_state(scene)
        earlier, self._simulations[scene.session_uid] = self._simulations.get(scene.session_uid, now), now
        if now == earlier:
            return
        first, last = (earlier.last_frame, now.last_frame) if now.continues(earlier) else (-np.inf, np.inf)
        objects = _objects_by_uid()
        for query, answers in self._fresh.items():
            subject = objects.get(query.instancer or query.subject)
            void = [frame for frame in answers if first < frame <= last]
            if void and subject and rides_on_simulation(subject):
                for frame in void:
                    del answers[frame]
                self.revision += 1

    def overlook_edits(self) -> None:
        """Forgets edits of our own, which move no emitter."""
        self._listener.take()

    def end_render(self) -> None:
        self.is_for_render = False
        publish(Changes(reset=True))  # viewports must not keep the render's answers

    def forget(self) -> None:
        self.is_for_render = False
        for table in (self._fresh, self._stale, self._wanted, self._timing, self._simulations):
            table.clear()
        self.revision += 1

    def ask(self, query: Query, frames: Iterable[float]) -> list[Answer]:
        """Returns an answer for each frame. None if it was never known, or if the subject is not there then."""
        fresh, stale = self._fresh[query], self._stale[query]
        answers = []
        for frame in frames:
            if frame not in fresh:
                self._wanted[query.scene, frame].add(query)
            answers.append(fresh.get(frame, stale.get(frame)))
        return answers

    def work(self, seconds: float = np.inf) -> None:
        """Answers queries for about this long, in a scratch scene. Main thread only."""
        if self.is_settled:
            return
        self.is_working = True
        try:
            self._work_until(time.perf_counter() + seconds)
        finally:
            self.is_working = False

    def _work_until(self, deadline: float) -> None:
        scenes = {scene.session_uid: scene for scene in bpy.data.scenes}
        objects = _objects_by_uid()
        for scene_uid in {uid for uid, _ in self._wanted}:
            queries = (query for (uid, _), own in self._wanted.items() if uid == scene_uid for query in own)
            subjects = [objects[uid] for uid in {q.instancer or q.subject for q in queries} if uid in objects]
            scene = scenes.get(scene_uid) or scene_of(bpy.context)
            evaluate_edits(scene)
            self.invalidate(scene)
            with evaluating_other_frames(scene, subjects, for_render=self.is_for_render) as depsgraph_at:
                self._answer(scene_uid, depsgraph_at, objects, deadline)
            self.overlook_edits()  # Blender reports the scratch scene's removal as an edit

    def _answer(
        self, scene_uid: int, depsgraph_at: Callable[[float], Depsgraph], objects: dict[int, Object], deadline: float
    ) -> None:
        for moment in sorted(moment for moment in self._wanted if moment[0] == scene_uid):
            depsgraph = depsgraph_at(moment[1])
            for query, answer in _answers(self._wanted.pop(moment), depsgraph, objects):
                self._fresh[query][moment[1]] = answer
                self._stale[query].pop(moment[1], None)
            if time.perf_counter() > deadline:
                break
        self.revision += 1


def _objects_by_uid() -> dict[int, Object]:
    return {candidate.session_uid: candidate for candidate in bpy.data.objects}


def _answers(queries: set[Query], depsgraph: Depsgraph, objects: dict[int, Object]) -> Iterator[tuple[Query, Answer]]:
    instances: dict[tuple[int, int], dict[tuple[int, ...], Array]] = defaultdict(dict)
    if any(query.instancer for query in queries):
        for instance in depsgraph.object_instances:
            if instance.is_instance and present(instance.object).type == "EMPTY":
                pair = stands_for(present(instance.parent)), uid_of(present(instance.instance_object))
                instances[pair][instance_path(instance)] = np.array(instance.matrix_world)
    for query in queries:
        subject = objects[query.subject].evaluated_get(depsgraph) if query.subject in objects else None
        if query.instancer or not (subject and subject.is_evaluated):
            yield query, instances.get((query.instancer, query.subject))
        elif query.setting:
            yield query, getter(RaymarchSonar, query.setting)(settings_of(subject).sonar)
        else:
            yield query, np.array(subject.matrix_world)


history = History()
release_with_file(history.forget)
