"""Trains the encoder networks of format 1 models. Nothing new imports this package."""
