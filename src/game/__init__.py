"""The game itself: boards, notation, rules, the solver and the generator."""
