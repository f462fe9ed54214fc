"""The tab files of TAC-KBP's entity discovery and linking, with their source documents.

Offsets count every character of a source document, tags too, and include their end.
"""

from mtsp.formats.tac.reader import read
from mtsp.formats.tac.writer import write

__all__ = ["read", "write"]
