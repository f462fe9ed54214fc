"""Keeps apart the NIL clusters of files that each count theirs from 1."""

import re

from mtsp.document import Document
from mtsp.formats.source import Source

# The ids of mtsp's own predictions are longer, and hold across files.
_COUNTED = re.compile(r"NIL[-_]?([0-9]{1,11})")


class NilIds:
    def __init__(self) -> None:
        self._files: dict[str, tuple[int, bool]] = {}
        """Each file's number, and whether it has a count of its own."""
        self._owners: dict[str, int] = {}

    def apart(self, document: Document, source: Source) -> Document:
        """Add the file's number to each NIL id of `document` that an earlier file has used.

        A TAC file has its own count. Any other that does not start at 1 continues another's.
        """
        for mention in document.mentions:
            if mention.link is None and (id := _COUNTED.fullmatch(mention.entity or "")):
                first = len(self._files) + 1, source.format == "tac" or int(id[1]) <= 1
                number, is_own = self._files.setdefault(source.name, first)
                if self._owners.setdefault(id[0], number) != number and is_own:
                    mention.entity = f"{id[0]}-{number}"
                    cause = f"NIL ids that an earlier file has too are kept apart by -{number}"
                    source.warn(None, f"{cause}; if they are the same, join the files first")
        return document
