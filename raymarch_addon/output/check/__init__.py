"""Runs Check This GPU, which tests the shaders on the user's own card, without touching the open file."""
