"""Turns levels into model inputs. Training and prediction use the same functions."""
