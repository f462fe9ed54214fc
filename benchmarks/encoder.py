"""A model's scores and its CPU time on one thread, for models with and without an encoder.

    python benchmarks/encoder.py MODEL TEST [--kb KB] [--detect] [--peer en_core_web_sm]

The time leaves out loading and files, and includes encoding the descriptions of all candidates.
`--peer` names an installed spaCy pipeline, timed on the same text.
"""

import argparse
import time

from threadpoolctl import threadpool_limits

import mtsp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "test", "--kb", "--peer"):
        parser.add_argument(name)
    parser.add_argument("--detect", action="store_true")
    arguments = parser.parse_args()
    model, test = mtsp.load(arguments.model, kb=arguments.kb), list(mtsp.read(arguments.test))
    tokens = sum(len(document.words) for document in test)

    model("", mentions="given")  # This loads the encoder.
    began = time.process_time()
    found = list(model.predict(test, mentions="detect" if arguments.detect else "given", threads=1))
    seconds = time.process_time() - began
    match = "head" if arguments.detect else "exact"
    scores, linked = (
        mtsp.evaluate(test, found, match=match, singletons=own).scores for own in (True, False)
    )
    print(f"CoNLL with and without singletons: {scores.conll:.1f} / {linked.conll:.1f}")
    for name in "mentions.f1", "type.accuracy", "link.f1":
        if name in scores.measures:
            print(f"{name}: {scores[name]:.1f}")
    print(f"{tokens / seconds:,.0f} tokens/s")
    if arguments.peer:
        import spacy

        peer = spacy.load(arguments.peer)
        with threadpool_limits(1):
            began = time.process_time()
            for document in test:
                peer(document.text)
            print(f"{(time.process_time() - began) / seconds:.2f} times the peer's speed")


if __name__ == "__main__":
    main()
