"""The live overlay, and playblasts of it."""
