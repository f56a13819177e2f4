"""Everything that the add-on adds to Blender, in one place, so that all of it is taken away again."""

import atexit

import bpy

from .output import engine, handlers
from .output.overlay import overlay
from .scene import frame_range, properties
from .ui import add, arrange, examples, gizmos, meshing, panels, picking, presets, pulses, rendering, shape_list, timing
from .ui.preferences import RaymarchPreferences

_MODULES = (
    properties,
    add,
    arrange,
    picking,
    pulses,
    timing,
    presets,
    rendering,
    meshing,
    examples,
    gizmos,
    shape_list,
    panels,
)
_CLASSES = (RaymarchPreferences, engine.RaymarchEngine, *(kind for module in _MODULES for kind in module.CLASSES))
_MENU_ENTRIES = (("VIEW3D_MT_add", add.add_menu_entry), ("VIEW3D_MT_view", rendering.view_menu_entry))
_HANDLERS = (*properties.HANDLERS, *frame_range.HANDLERS, *handlers.HANDLERS)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(_CLASSES)


def register() -> None:
    _register_classes()
    properties.register()
    shape_list.register()
    picking.register()
    bpy.utils.register_preset_path(str(presets.ROOT))
    for menu, entry in _MENU_ENTRIES:
        getattr(bpy.types, menu).append(entry)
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
    overlay.shaders.clear()
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
    handlers.forget_file()
    engine.shaders.clear()
    for panel in engine.panels_to_share():
        panel.COMPAT_ENGINES.discard(engine.RaymarchEngine.bl_idname)
    for menu, entry in _MENU_ENTRIES:
        getattr(bpy.types, menu).remove(entry)
    bpy.utils.unregister_preset_path(str(presets.ROOT))
    picking.unregister()
    shape_list.unregister()
    properties.unregister()
    _unregister_classes()
