"""Models that learn Xiangqi (Chinese chess) from game records, based on Su Jianlin's "When GPT Meets Chinese Chess"."""
