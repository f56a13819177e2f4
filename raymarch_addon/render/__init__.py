"""The GPU passes. Nothing here touches Blender's data."""
