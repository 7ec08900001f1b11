"""Designs levels to a specification, by a seeded local search that measures each candidate's difficulty exactly."""
