"""The steps of a training run. `order.py` lists them, and says how to add one."""
