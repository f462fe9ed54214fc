"""A pretrained transformer as the trunk of a network."""
