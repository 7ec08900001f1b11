"""The details of fitting and exporting with each library."""
