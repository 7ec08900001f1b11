"""Levels made to order, by a seeded local search on their exact measures."""
