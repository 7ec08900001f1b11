"""A member that learns to play. A win is a proof, so it is never wrong when it says yes."""
