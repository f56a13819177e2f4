"""Remembers where emitters stood, and how fast their waves ran, at other frames.

Drawing may not evaluate other frames. So readers ask, and get the last known answer; `work` finds the
true ones a moment later. Renders wait for them. All of it can be rebuilt from the file.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..core.problems import RaymarchError
from .cast import instance_path
from .changes import Watch, uid_of
from .elsewhen import time_machine
from .properties import settings_of

_PATIENCE = 120  # seconds that a render waits for the main thread without any progress


class Question(NamedTuple):
    scene: int
    subject: int
    setting: str = ""  # of its sonar; none asks for its matrix
    instancer: int = 0
    path: tuple[int, ...] = ()


class History:
    def __init__(self) -> None:
        self.revision = 0
        self.is_awaited = False  # by a render on another thread
        self._watch = Watch()
        self._lock = threading.Condition()
        self._fresh: dict[Question, dict[float, Any]] = defaultdict(dict)
        self._stale: dict[Question, dict[float, Any]] = defaultdict(dict)
        self._wanted: dict[tuple[int, float], set[Question]] = defaultdict(set)  # by scene and frame
        self._timing: dict[int, tuple[float, ...]] = {}

    @property
    def is_settled(self) -> bool:
        return not self._wanted

    def catch_up(self, scene: Any) -> None:
        """Doubts whatever the edits since the last call may have changed."""
        with self._lock:
            changes = self._watch.take()
            timing = scene.render.fps, scene.render.fps_base, scene.frame_start, scene.frame_end
            retimed = self._timing.setdefault(scene.session_uid, timing) != timing
            self._timing[scene.session_uid] = timing
            everything = changes.reset or changes.animation or retimed
            for question in list(self._fresh):
                if everything or not changes.edited.isdisjoint((question.subject, question.instancer)):
                    self._stale[question] |= self._fresh.pop(question)
                    self.revision += 1

    def forget(self) -> None:
        with self._lock:
            for table in (self._fresh, self._stale, self._wanted, self._timing):
                table.clear()
            self.revision += 1
            self._lock.notify_all()

    def ask(self, question: Question, frames: Iterable[float]) -> list[Any]:
        """An answer for each frame. None if it was never known, or if the subject is not there then."""
        with self._lock:
            fresh, stale = self._fresh[question], self._stale[question]
            answers = []
            for frame in frames:
                if frame not in fresh:
                    self._wanted[question.scene, frame].add(question)
                answers.append(fresh.get(frame, stale.get(frame)))
            return answers

    def settle(self) -> None:
        """Returns when every question has its true answer."""
        if threading.current_thread() is threading.main_thread():
            self.work()
            return
        self.is_awaited = True
        with self._lock:
            while self._wanted:
                if not self._lock.wait(_PATIENCE):
                    raise RaymarchError("Blender was too busy to work out where the pulses were fired")
        self.is_awaited = False

    def work(self, seconds: float = np.inf) -> None:
        """Answers questions for about this long. Main thread only."""
        with self._lock:
            scenes = {scene.session_uid: scene for scene in bpy.data.scenes}
            objects = {candidate.session_uid: candidate for candidate in bpy.data.objects}
            deadline = time.perf_counter() + seconds
            for scene_uid in {uid for uid, _ in self._wanted}:
                moments = sorted(moment for moment in self._wanted if moment[0] == scene_uid)
                uids = {
                    question.instancer or question.subject for moment in moments for question in self._wanted[moment]
                }
                subjects = [objects[uid] for uid in uids if uid in objects]
                with time_machine(scenes.get(scene_uid, bpy.context.scene), subjects) as depsgraph_at:
                    for moment in moments:
                        self._answer(self._wanted.pop(moment), moment[1], depsgraph_at(moment[1]), objects)
                        if time.perf_counter() > deadline:
                            break
            self.revision += 1
            self._lock.notify_all()

    def _answer(self, questions: set[Question], frame: float, depsgraph: Any, objects: dict[int, Any]) -> None:
        instances = {}
        if any(question.instancer for question in questions):
            for instance in depsgraph.object_instances:
                if instance.is_instance and instance.object.type == "EMPTY":
                    instances[uid_of(instance.parent), instance_path(instance)] = np.array(instance.matrix_world)
        for question in questions:
            answer = instances.get((question.instancer, question.path))
            if not question.instancer and question.subject in objects:
                evaluated = objects[question.subject].evaluated_get(depsgraph)
                sonar = settings_of(evaluated).sonar
                answer = getattr(sonar, question.setting) if question.setting else np.array(evaluated.matrix_world)
            self._fresh[question][frame] = answer
            self._stale[question].pop(frame, None)


history = History()
