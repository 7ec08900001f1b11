"""The details of fitting and exporting with torch."""
