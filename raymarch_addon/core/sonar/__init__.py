"""Works out when pulses fire, how far they travel, and the rings of a frame."""
