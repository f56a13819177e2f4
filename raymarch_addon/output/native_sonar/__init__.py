"""Makes the materials emit the rings, during a render or in a farm's bake."""
