"""The document ids that one reading has met, in bounded memory."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import sqlite3

_IN_MEMORY = 50_000

Place = tuple[str, int]
"""A file's name and a line."""


class SeenIds:
    """Where each id was first met. All but the latest are in a temporary file."""

    def __init__(self) -> None:
        self._latest: dict[str, Place] = {}
        self._earlier: sqlite3.Connection | None = None

    def get(self, id: str) -> Place | None:
        if (place := self._latest.get(id)) is None and self._earlier is not None:
            query = "SELECT name, line FROM ids WHERE id = ?"
            if row := self._earlier.execute(query, (_bytes(id),)).fetchone():
                return row[0].decode(errors="surrogatepass"), row[1]
        return place

    def add(self, id: str, place: Place) -> None:
        self._latest[id] = place
        if len(self._latest) < _IN_MEMORY:
            return
        if self._earlier is None:
            import sqlite3

            # Without a name, it is a file that goes with the connection, even after a kill.
            self._earlier = sqlite3.connect("", check_same_thread=False)
            self._earlier.execute("CREATE TABLE ids (id PRIMARY KEY, name, line) WITHOUT ROWID")
        rows = sorted((_bytes(id), _bytes(name), line) for id, (name, line) in self._latest.items())
        with self._earlier:
            self._earlier.executemany("INSERT INTO ids VALUES (?, ?, ?)", rows)
        self._latest.clear()

    def __del__(self) -> None:
        if self._earlier is not None:
            self._earlier.close()


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
