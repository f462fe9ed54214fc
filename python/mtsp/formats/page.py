"""One self-contained HTML page of all the documents."""

from collections.abc import Iterable
from typing import IO

from mtsp.document import Document
from mtsp.document.html_view import page
from mtsp.formats.losses import Losses


def write(documents: Iterable[Document], file: IO[bytes], losses: Losses) -> None:
    file.write(page(documents).encode(errors="replace"))
