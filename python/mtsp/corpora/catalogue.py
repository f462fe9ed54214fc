"""Where each corpus is published, by whom, and under which licence."""

import json
from pathlib import Path
from typing import NamedTuple


class File(NamedTuple):
    split: str
    path: str
    sha256: str


class Corpus(NamedTuple):
    repository: str
    commit: str
    manifest: Path
    """JSON that gives, for each split, its files' paths at the commit and their SHA-256."""
    suffix: str
    """That of the splits: `.conllu` files are joined as they are, others are converted."""
    terms: str

    @property
    def address(self) -> str:
        return f"https://raw.githubusercontent.com/{self.repository}/{self.commit}"

    @property
    def files(self) -> list[File]:
        splits = json.loads(self.manifest.read_bytes())
        return [File(split, *file) for split, files in splits.items() for file in files.items()]

    @property
    def licence(self) -> str:
        return f"{self.terms}\nSource: https://github.com/{self.repository}/tree/{self.commit}\n"


CORPORA = {
    "gum": Corpus(
        "UniversalDependencies/UD_English-GUM",
        "afb41ee9bca57991125814fa04d96a0e61470c8b",
        Path(__file__).with_name("gum.json"),
        ".conllu",
        "GUM 11 without Reddit, by Amir Zeldes and the GUM annotators.\n"
        "The treebank is under CC BY-NC-SA 4.0, and its annotations under CC BY 4.0.\n"
        "Each text keeps its own licence. The essays, fiction, letters, podcasts and wikiHow\n"
        "guides are for non-commercial use only; the rest are CC BY, CC BY-SA or public domain.\n"
        "Credit the annotators and the texts' sources. The terms are in the source's LICENSE.txt.",
    ),
    "litbank": Corpus(
        "dbamman/litbank",
        "3e50db0ffc033d7ccbb94f4d88f6b99210328ed8",
        Path(__file__).with_name("litbank.json"),
        ".jsonl",
        "LitBank, by David Bamman, Olivia Lewke and Anya Mansoor, under CC BY 4.0.\n"
        "The splits are fold 0 of dbamman/lrec2020-coref, converted to mtsp's JSON Lines.",
    ),
}
