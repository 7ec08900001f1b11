"""What a run shows people: plots, the HTML report and the closing table."""
