"""How the shipped models are made. Run each from the root of the checkout, with `python -m`."""
