"""Check This GPU: tests the shaders on the user's own card, without touching the open file."""
