"""Makes objects materialise, dissolve or ripple as the waves pass, with nodes that play without the add-on."""
