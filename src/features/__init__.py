"""What models see of a level. Training and prediction share every function here."""
