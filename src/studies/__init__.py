"""Companion studies. Each plugs into the pipeline through its config, and nothing else imports it."""
