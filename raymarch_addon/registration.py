"""Everything that the add-on adds to Blender, in one place, so that all of it is taken away again."""

import atexit

import bpy

from . import ui
from .output import engine, handlers
from .output.overlay import overlay
from .scene import properties

_CLASSES = (*properties.CLASSES, engine.RaymarchEngine, *ui.CLASSES)
_HANDLERS = (*properties.HANDLERS, *handlers.HANDLERS)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(_CLASSES)


def register() -> None:
    _register_classes()
    properties.register()
    ui.register()
    for panel in engine.panels_to_share():
        panel.COMPAT_ENGINES.add(engine.RaymarchEngine.bl_idname)
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
    if not bpy.app.binary_path:
        atexit.register(unregister)  # the bpy module hangs on exit while any class is still registered
    if not bpy.app.background:
        overlay.start()
        bpy.app.timers.register(handlers.tick, persistent=True)


def unregister() -> None:
    atexit.unregister(unregister)
    if not bpy.app.background:
        if bpy.app.timers.is_registered(handlers.tick):
            bpy.app.timers.unregister(handlers.tick)
        overlay.stop()
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
    handlers.forget_file()
    engine.shaders.clear()
    for panel in engine.panels_to_share():
        panel.COMPAT_ENGINES.discard(engine.RaymarchEngine.bl_idname)
    ui.unregister()
    properties.unregister()
    _unregister_classes()
