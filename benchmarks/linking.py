"""Measures a model's links, and what they cost.

python benchmarks/linking.py [MODEL] [--only PART...] [--sample KB] [--shared FOLDER]

KB is the whole Wikipedia sample, built; without it, it is built first.
"""

import argparse
import json
import runpy
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mtsp
from mtsp import KnowledgeBase, metrics
from mtsp.metrics.calibration import calibration_error

Record = dict[str, Any]


class Bench:
    def __init__(self, model: str | None, shared: Path, sample: Path | None, scratch: Path) -> None:
        self.name, self.shared, self.built, self.scratch = model, shared, sample, scratch
        self.yardstick = runpy.run_path(str(shared / "tools" / "yardstick.py"))

    @cached_property
    def model(self) -> mtsp.Model:
        return mtsp.load(self.name, kb="wikipedia")

    def gold(self, corpus: str) -> list[Record]:
        return list(self.yardstick["read"](self.shared / "corpora" / corpus / "dev.jsonl.xz"))

    def report(self, model: mtsp.Model, gold: list[Record]) -> str:
        """The yardstick's scores from bare text, and two more over the same spans."""
        bare, out = self.scratch / "bare.jsonl", self.scratch / "predicted.jsonl"
        bare.write_text("\n".join(json.dumps(self.yardstick["strip"](own)) for own in gold))
        mtsp.write(model.predict(mtsp.read(bare), threads=1, candidates=True), out)
        found = self.yardstick["read"](out)
        scores = self.yardstick["score"](gold, found)
        pairs = [
            (wanted["link"], mention)
            for own, theirs in zip(gold, found, strict=True)
            for wanted, mention in zip(
                own["mentions"], self.yardstick["match"](own, theirs), strict=True
            )
            if wanted.get("link")
        ]
        offered = sum(
            any(own["id"] == link for own in m.get("candidates", ())) for link, m in pairs
        )
        known = sum(link in (model.kb or ()) for link, _ in pairs)
        made = [(m["confidence"]["link"], m["link"] == link) for link, m in pairs if m.get("link")]
        error = calibration_error(*zip(*made, strict=True))
        return (
            "F1 {link_f1:.1f}, precision {link_precision:.1f}, recall {link_recall:.1f}; ".format(
                **scores
            )
            + f"in the knowledge base {known / len(pairs):.1%}, among the candidates "
            f"{offered / len(pairs):.1%}; ECE of the links made {error:.1f}"
        )

    def meantime(self) -> str:
        return self.report(self.model, self.gold("meantime"))

    def wned(self) -> str:
        return self.report(self.model, self.gold("wned-wiki"))

    def organisations(self) -> str:
        """MEANTIME's organisations, from a table of their bare titles."""
        gold = self.gold("meantime")
        mentions = [mention for own in gold for mention in own["mentions"]]
        for mention in mentions:
            mention["link"] = mention.get("link") if mention["type"] == "ORG" else None
        ids = sorted({mention["link"] for mention in mentions} - {None})
        rows = (json.dumps({"id": id, "name": id.replace("_", " ")}) for id in ids)
        (table := self.scratch / "table.jsonl").write_text("\n".join(rows))
        return self.report(
            mtsp.load(self.name, kb=mtsp.kb.build(table, self.scratch / "table")), gold
        )

    def gum(self) -> str:
        """GUM's test split with given mentions, against the whole sample."""
        source = self.shared / "kb" / "wikipedia-sample"
        kb = self.built or mtsp.kb.build(source, self.scratch / "sample")
        test = list(mtsp.read(self.shared / "corpora" / "gum" / "test.conllu"))
        found = list(mtsp.load(self.name, kb=kb).predict(test, threads=1))
        return f"F1 {metrics.score(test, found).link_f1:.1f}"

    def cases(self) -> str:
        """The links that the short texts expect."""
        find = runpy.run_path(str(self.shared / "tools" / "cases.py"))["find"]
        wrong, count = [], 0
        for case in self.yardstick["read"](self.shared / "inputs" / "cases.jsonl"):
            for words, link in case.get("links", {}).items():
                mentions = [
                    {"start_char": m.start_char, "end_char": m.end_char, "link": m.link}
                    for m in self.model(case["text"]).mentions
                ]
                count += 1
                wrong += [words] * (find(case["text"], mentions, words).get("link") != link)
        return f"{count - len(wrong)} of {count} right; wrong: {', '.join(wrong) or 'none'}"

    def cost(self) -> str:
        """The least CPU time of three runs over the same news, with and without links."""

        def seconds(work: Callable[[], object]) -> float:
            start = time.process_time()
            work()
            return time.process_time() - start

        opening = seconds(lambda: KnowledgeBase("wikipedia"))
        news = self.yardstick["read"](self.shared / "text" / "wikinews.jsonl.xz")
        texts, models = [own["text"] for own in news[:80]], (mtsp.load(self.name), self.model)
        runs = [
            [seconds(lambda m=m: list(m.predict(texts, threads=1))) for m in models]
            for _ in range(3)
        ]
        without, linking = map(min, zip(*runs, strict=True))
        return (
            f"opening {opening * 1000:.0f} ms; linking is {1 - without / linking:.0%} of the time"
        )


PARTS = ("meantime", "wned", "organisations", "gum", "cases", "cost")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sample", type=Path)
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        bench = Bench(arguments.model, arguments.shared, arguments.sample, Path(scratch))
        for part in arguments.only:
            print(f"{part}: {getattr(bench, part)()}", flush=True)


if __name__ == "__main__":
    main()
