"""The features of Xiangqi positions and moves that the networks take as input."""
