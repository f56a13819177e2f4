import bpy
import checkout
import pytest

checkout.load().register()


@pytest.fixture
def scene():
    """An empty scene whose small, one-sample RAYMARCH renders show section 2's formulas unfiltered."""
    import stage

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return stage.prepare(bpy.context.scene)


@pytest.fixture
def startup_scene():
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    return bpy.context.scene
