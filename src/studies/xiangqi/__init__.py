"""Xiangqi from game records, after Su Jianlin's "When GPT Meets Chinese Chess"."""
