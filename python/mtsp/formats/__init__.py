"""Reading and writing documents in the field's formats."""

from mtsp.formats.checking import Summary, check
from mtsp.formats.reading import read
from mtsp.formats.source import Limits
from mtsp.formats.writing import output_format, write

__all__ = ["Limits", "Summary", "check", "output_format", "read", "write"]
