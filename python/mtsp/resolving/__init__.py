"""Rewrites files, folders and tables, as `mtsp resolve` does."""

from mtsp.resolving.files import Totals, resolve_files

__all__ = ["Totals", "resolve_files"]
