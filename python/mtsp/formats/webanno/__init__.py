"""WebAnno TSV 3, which INCEpTION imports and exports. Its offsets count UTF-16 code units."""

from mtsp.formats.webanno.reader import read
from mtsp.formats.webanno.writer import write

__all__ = ["read", "write"]
