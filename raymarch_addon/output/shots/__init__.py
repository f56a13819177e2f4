"""Jobs that go through every frame of a shot: checking it, and baking it for a farm."""
