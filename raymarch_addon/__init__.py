"""Holds the add-on. Data flows one way: scene, core, render, output; ui stands on all of them."""
