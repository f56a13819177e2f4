"""Where the picture goes: the viewport, renders, playblasts and meshes."""
