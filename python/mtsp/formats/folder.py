"""An output folder with a file for each document, named after its id."""

import re
from pathlib import Path

from mtsp.atomic import LISTING
from mtsp.errors import OutputError
from mtsp.formats.source import shown
from mtsp.textio import StrPath

MARKER = LISTING
"""The file that shows that mtsp wrote the folder."""


def escape(value: str, reserved: str) -> str:
    """`value` with percent escapes for the characters that match the pattern `reserved`."""
    return re.sub(
        reserved, lambda m: "".join(f"%{byte:02X}" for byte in m[0].encode(errors="replace")), value
    )


class Folder:
    def __init__(self, path: Path, shown_as: StrPath) -> None:
        self._path, self._shown_as = path, shown_as

    def add(self, id: str, suffix: str, text: str) -> None:
        name = escape(id or " ", r"[^\w.-]|^\.") + suffix
        try:
            with (self._path / name).open("xb") as file:
                file.write(text.encode(errors="replace"))
        except FileExistsError:
            cause = f"two documents would share the file {shown(name)}"
            raise OutputError(cause, path=self._shown_as, fix="Give each its own id.") from None
