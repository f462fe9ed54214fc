"""brat's stand-off format: `NAME.ann` beside `NAME.txt`."""

from mtsp.formats.brat.reader import read
from mtsp.formats.brat.writer import write

__all__ = ["read", "write"]
