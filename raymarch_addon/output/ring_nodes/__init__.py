"""Builds the nodes that draw rings from tables. Native sonar, the wave nodes and the effects all use them."""
