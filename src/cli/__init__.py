"""The `echochess` command."""
