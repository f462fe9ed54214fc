"""The networks as PyTorch trains them. Predicting needs none of this."""
