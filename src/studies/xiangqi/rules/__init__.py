"""The rules of Xiangqi, and its notations."""
