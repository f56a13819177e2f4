"""Tells whether one of Blender's threads is using the file's data."""

import bpy


def is_render_job_running() -> bool:
    return bpy.app.is_job_running("RENDER")


def is_job_running() -> bool:
    """While one runs, timers and handlers may neither evaluate a depsgraph nor edit data.

    Simulation bakes and exports step the viewport's own depsgraph. They show only by locking the interface.
    """
    is_locked = any(manager.is_interface_locked for manager in bpy.data.window_managers)
    return is_locked or is_render_job_running() or bpy.app.is_job_running("OBJECT_BAKE")
