"""Training that starts from a model, keeps all of it, and learns what to correct."""

from mtsp.learn.adaptation.training import adapt

__all__ = ["adapt"]
