"""Labelled levels: reading, labelling, splitting, augmenting and resampling."""
