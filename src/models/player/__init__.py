"""A model that predicts solvability by playing the level. A win proves it solvable, so there are no false positives."""
