"""CPU time of what applications read from a document, on a book and on its first tenth.

The book is an annotated corpus joined into one document, and repeated if it is too short:

    python benchmarks/documents.py CORPUS
"""

import argparse
import time
from dataclasses import replace
from itertools import cycle

import mtsp


def book(documents: list[mtsp.Document], tokens: int) -> mtsp.Document:
    """Joins documents. Their cluster ids are kept, so chains run through the whole book."""
    whole = mtsp.Document("book", "", [], [], [], [], paragraph_starts=[])
    parts = cycle(documents)
    while len(whole.words) < tokens:
        part, token, character = next(parts), len(whole.words), len(whole.text)
        whole.text += part.text + "\n\n"
        whole.words += part.words
        whole.word_starts += [at + character for at in part.word_starts]
        whole.word_ends += [at + character for at in part.word_ends]
        whole.sentence_starts += [at + token for at in part.sentence_starts]
        whole.paragraph_starts += [at + token for at in part.paragraph_starts or [0]]
        for mention in part.mentions:
            span = whole.span(mention.start + token, mention.end + token)
            whole.mentions.append(
                replace(span, cluster=mention.cluster, type=mention.type, link=mention.link)
            )
    return whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--tokens", type=int, default=200_000)
    arguments = parser.parse_args()
    documents = list(mtsp.read(arguments.corpus))
    books = [book(documents, arguments.tokens // 10), book(documents, arguments.tokens)]
    print("| Seconds |", " | ".join(f"{len(each.words):,} tokens" for each in books), "|")
    print("|---|---|---|")
    for name, call in {
        "entities": lambda document: document.entities,
        "resolved_text()": mtsp.Document.resolved_text,
        "to_polars()": mtsp.Document.to_polars,
        "to_html()": mtsp.Document.to_html,
    }.items():
        call(documents[0])  # Pays for the imports.
        seconds = []
        for each in books:
            started = time.process_time()
            call(each)
            seconds.append(time.process_time() - started)
        print(f"| `{name}` |", " | ".join(f"{value:.2f}" for value in seconds), "|")


if __name__ == "__main__":
    main()
