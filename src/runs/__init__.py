"""What is done with finished runs and their bundles: comparing, evaluating and promoting them."""
