"""The tab files of TAC-KBP's entity discovery and linking, with their source documents.

Offsets count every character of a source document, tags too, and include their end.

The layouts of 2015 (after the README of LDC2015E75), of 2014 (`NAME.tab` beside `NAME.xml`) and of
neleval are read, and 2015's is written. Mentions with one link or NIL id form a cluster, with that
`entity`. For the limits on size, a tab file counts as one document.

Texts are in `--texts DIR`, or beside the tab file, or in `NAME.source`, `source_docs`,
`source_documents` or `source` there. Without them, documents hold only their mentions, with a
warning. Convert LTF files with their `ltf2src.perl`.
"""

from mtsp.formats.tac.reader import read
from mtsp.formats.tac.writer import write

__all__ = ["read", "write"]
