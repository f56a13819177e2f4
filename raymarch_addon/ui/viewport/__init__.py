"""What the mouse and the eye meet in the 3D viewport: cages, handles, and selecting by surface."""
