"""The accuracy and the cost of Prune-and-Score and of pruning, as Markdown tables.

    python benchmarks/rankers.py CORPORA --kb KB [--only PART...]

CORPORA holds gum/ and litbank/ as `mtsp data get` writes them. All times are CPU time on one
thread. The part `speed` needs spaCy's en_core_web_sm.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from accuracy import FILES, Row, table, words_only
from jobs import PEER

import mtsp
from mtsp import metrics
from mtsp.learn.architectures import train_architecture
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.learner import Learner
from mtsp.learn.problems import compile_corpus
from mtsp.metrics.significance import paired_bootstrap

ARCH = "prune-and-score"
PRUNERS = ("agnostic", "sensitive")
POLICIES = {"Prune-and-Score": {}, "Only scoring": {"b": "all"}}


def timed(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time that it took."""
    seconds = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        seconds.append(time.process_time() - began)
    return min(seconds)


def tasks(scores: metrics.Scores) -> dict[str, float]:
    columns = {"Type": "type.accuracy", "Link F1": "link.f1"}
    return {name: scores[own] for name, own in columns.items() if own in scores.measures}


class Bench:
    """Each public method is a part, and yields the rows of one table."""

    def __init__(self, corpora: Path, kb: Path, checkpoints: Path) -> None:
        self._kb, self._checkpoints = mtsp.KnowledgeBase(kb), checkpoints
        self._read = cache(lambda name, own: [*mtsp.read(corpora / name / FILES[name].format(own))])
        self._greedy = cache(self._train_greedy)

    def _train(self, corpus: str, **options: Any) -> mtsp.Model:
        kb, dev = self._kb if corpus == "gum" else None, self._read(corpus, "dev")
        options |= {"threads": 1, "checkpoints": self._checkpoints}
        return mtsp.train(self._read(corpus, "train"), dev=dev, kb=kb, **options)

    def _train_greedy(self, corpus: str, name: str, detect: bool) -> mtsp.Model:
        options = {"prune_and_score": POLICIES[name], "detect_mentions": detect}
        return self._train(corpus, arch=ARCH, **options)

    def _compare(self, corpus: str, detect: bool) -> Iterator[Row]:
        gold, match, first = self._read(corpus, "test"), "head" if detect else "exact", None
        for name in POLICIES:
            model = self._greedy(corpus, name, detect)
            found = list(model.predict(map(words_only, gold) if detect else gold, threads=1))
            both = [metrics.score(gold, found, match=match, singletons=s) for s in (True, False)]
            row = {"CoNLL": both[0].conll, "without singletons": both[1].conll, **tasks(both[0])}
            if first is None:
                first = both[detect]
            else:
                lead = paired_bootstrap(first, both[detect], "coref.conll")
                row |= {"Lead": lead.difference, "from": lead.low, "to": lead.high}
                row["p"] = lead.p_value
            errors = model.info()["notes"]["prune_and_score"]
            for column in "wrong", "prune_errors", "first_pass_errors", "score_errors":
                row[f"Dev {column}, %"] = 100 * errors[column] / errors["decisions"]
            yield f"{corpus}, {name}", row

    def given(self) -> Iterator[Row]:
        yield from self._compare("gum", False)
        yield from self._compare("litbank", False)

    def detected(self) -> Iterator[Row]:
        yield from self._compare("gum", True)

    def speed(self) -> Iterator[Row]:
        import spacy

        peer, gold = spacy.load(PEER), self._read("gum", "test")
        texts, tokens = [d.text for d in gold], sum(len(d.words) for d in gold)
        yardstick = timed(lambda: list(peer.pipe(texts, batch_size=4)), 2)
        yield PEER, {"Tokens/s": tokens / yardstick, "Times the peer": 1}
        for name in POLICIES:
            for detect, inputs in (False, gold), (True, texts):
                model = self._greedy("gum", name, detect)
                seconds = timed(lambda m=model, own=inputs: list(m.predict(own, threads=1)))
                row = {"Tokens/s": tokens / seconds, "Times the peer": yardstick / seconds}
                yield f"{name}, {'raw text' if detect else 'given mentions'}", row

    def length(self) -> Iterator[Row]:
        """One document that holds GUM's test set once, four times and sixteen times."""
        model, gold = self._greedy("gum", "Prune-and-Score", True), self._read("gum", "test")
        for copies in 1, 4, 16:
            text = "\n\n".join([d.text for d in gold] * copies)
            tokens = copies * sum(len(d.words) for d in gold)
            seconds = timed(lambda own=text: model(own), 1 if copies > 1 else 3)
            yield f"{tokens:,} tokens", {"µs a token": 1e6 * seconds / tokens}

    def training(self) -> Iterator[Row]:
        """On GUM, without the classifiers that all architectures share."""
        base, kept = mtsp.Config(), Checkpoints(self._checkpoints)
        splits = self._read("gum", "train"), self._read("gum", "dev")
        compiled = compile_corpus(*splits, self._kb, base, threads=1, checkpoints=kept)
        runs: dict[str, dict[str, Any]] = {"Joint": {}}
        runs |= {f"Score-{own}": {"pruning": own, "alpha": 0.5} for own in PRUNERS}
        runs |= {name: {"arch": ARCH, "prune_and_score": own} for name, own in POLICIES.items()}
        for name, changes in runs.items():
            learner = Learner(compiled, base.changed(changes), 1, Checkpoints())
            yield name, {"Seconds": timed(lambda own=learner: train_architecture(own), 1)}

    def pruning(self) -> Iterator[Row]:
        runs: dict[str, dict[str, Any]] = {"STSP": {"arch": "stsp"}, "Joint": {}}
        for name in PRUNERS:
            runs[f"Score-{name}"] = {"pruning": name, "alpha": 0.5}
        unanchored = {"pruner": {"anchored": False}}
        runs["Score-sensitive, not anchored"] = runs["Score-sensitive"] | unanchored
        for name, options in runs.items():
            model, row = self._train("gum", **options), {}
            if notes := model.info()["notes"].get("pruning"):
                row["Good actions kept"] = notes["by_alpha"][0]["good_kept"]
            for split in "dev", "test":
                gold = self._read("gum", split)
                scores = metrics.score(gold, list(model.predict(gold, threads=1)))
                row[f"Mean, {split}"] = scores["mean"]
            seconds = timed(lambda m=model, own=gold: list(m.predict(own, threads=1)))
            row |= {"CoNLL": scores.conll, **tasks(scores)}
            yield name, row | {"µs a token": 1e6 * seconds / sum(len(d.words) for d in gold)}


def main() -> None:
    parts = [name for name in vars(Bench) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--kb", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--checkpoints", type=Path, help="keep and reuse training here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.corpora, arguments.kb, arguments.checkpoints or Path(scratch))
        for name in arguments.only:
            print(f"## {name}\n\n{table(list(getattr(bench, name)()))}\n", flush=True)


if __name__ == "__main__":
    main()
