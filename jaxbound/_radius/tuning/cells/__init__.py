"""The inside of the stage `cells`: its objective, search and proof."""
