"""The inside of the stage `cover`: its start, objective, search and proof."""
