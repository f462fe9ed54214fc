"""Seeded damage to a file's text. For a long run: MTSP_FUZZ_ROUNDS=20000 pytest -k damaged"""

import os
import re

ROUNDS = int(os.environ.get("MTSP_FUZZ_ROUNDS", "60"))
SEED = os.environ.get("MTSP_FUZZ_SEED", "")
PIECES = [
    *'\t\n\r ()[]{}|-_*#%<>:;,."\\=0129²٣😀\xa0\x0b\x85\u2028\ufeff',
    *(
        "",
        "",
        "-1",
        "9" * 20,
        "9" * 5000,
        "null",
        "true",
        "1.5",
        "[]",
        "{}",
        '""',
        "%FF",
        "\\ud800",
    ),
]


def damaged(text, chance):
    for _ in range(chance.choice((1, 1, 2, 4))):
        unit = chance.choice(
            (r"[^\n]*\n", r"\w+|\W", r"\w+|\W", r'"[^"]*"|\[[^][]*\]|[^\t ]+?\b|.|\n')
        )
        parts = re.findall(unit, text) or [""]
        at, other = chance.randrange(len(parts)), chance.choice(parts)
        piece = chance.choice(PIECES)
        parts[at] = chance.choice(("", other, parts[at] * 2, piece, piece, parts[at] + piece))
        text = "".join(parts)
    return text
