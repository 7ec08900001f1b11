"""The browser game: rules of play, scores, and the labels that play produces."""
