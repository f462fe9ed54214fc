"""A study's results as polars frames, as text and as files."""

import io
import json
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

import polars as pl

from mtsp.atomic import StrPath, replace_file
from mtsp.experiment import page, sheets
from mtsp.experiment.claims import NOT_RUN, Claim, claims
from mtsp.experiment.results import Finished, Results
from mtsp.report.terminal import columns

FRAMES = ("runs", "headline", "significance", "claims", "cycles")
_TIMES = [
    f"{part}{work}_seconds" for work in ("train", "predict") for part in ("", "shared_", "total_")
]


def _row(row: Finished, split: str, figures: dict[str, float]) -> dict[str, object]:
    record = row.record
    predicting = (record.predict_seconds or 0) + (record.shared_predict_seconds or 0)
    return {
        "run": row.name,
        "group": row.run.group,
        "split": split,
        **figures,
        **record.model_dump(include={*_TIMES, "threads"}),
        "total_train_seconds": record.train_seconds + record.shared_train_seconds,
        "total_predict_seconds": predicting if record.test else None,
        "changes": json.dumps(row.run.changes),
        "notes": json.dumps(record.notes),
    }


class StudyReport:
    """What `mtsp.experiment.run` returns. It prints as the main table and the verdicts."""

    def __init__(self, results: Results) -> None:
        self._results = results

    def __repr__(self) -> str:
        return f"<StudyReport: {len(self._results.rows)} runs>"

    def __str__(self) -> str:
        results = self._results
        blocks = [page.settings(results)]
        if (table := sheets.summary(results).table).rows:
            header = [*table.header[:-4], "Train s", "Predict s", "Total train", "Total predict"]
            blocks.append(f"On test:\n{columns(table._replace(header=header))}")
        judged = [claim for claim in claims(results) if claim.verdict != NOT_RUN]
        blocks.append("\n".join(f"{claim.verdict:14} {claim.claim}" for claim in judged))
        return "\n\n".join(block for block in blocks if block)

    @cached_property
    def runs(self) -> pl.DataFrame:
        """A row for each run and split, with its scores and its times."""
        rows = [
            _row(row, split, scored.figures)
            for row in self._results.rows
            for split, scored in (("dev", row.record.dev), ("test", row.record.test))
            if scored is not None
        ]
        measures = (name for row in self._results.rows for name in row.record.dev.figures)
        schema = {
            **dict.fromkeys(("run", "group", "split"), pl.String),
            **dict.fromkeys((*measures, *_TIMES), pl.Float64),
            **{"threads": pl.Int64, "changes": pl.String, "notes": pl.String},
        }
        return pl.DataFrame(rows, schema=schema)

    @cached_property
    def headline(self) -> pl.DataFrame:
        """The rows of `runs` that stand for each architecture, as dev chose them."""
        chosen = [(title, row.name) for title, row in self._results.headline().items()]
        schema = {"architecture": pl.String, "run": pl.String}
        titles = pl.DataFrame(chosen, schema=schema, orient="row")
        return titles.join(self.runs, on="run", maintain_order="left_right")

    @cached_property
    def significance(self) -> pl.DataFrame:
        """The paired bootstrap tests."""
        rows = [
            {"run": row.name, "baseline": baseline.name, **asdict(comparison)}
            for row, baseline, comparison in self._results.comparisons()
        ]
        schema = {
            **dict.fromkeys(("run", "baseline", "measure"), pl.String),
            **dict.fromkeys(("difference", "low", "high", "p_value"), pl.Float64),
        }
        return pl.DataFrame(rows, schema=schema)

    @cached_property
    def claims(self) -> pl.DataFrame:
        """Each claim of the papers, its verdict and the figures behind that."""
        schema = dict.fromkeys(Claim._fields, pl.String)
        return pl.DataFrame(claims(self._results), schema=schema, orient="row")

    @cached_property
    def cycles(self) -> pl.DataFrame:
        """Dev's score after each training cycle of each cyclic run."""
        rows = [
            (row.name, cycle, score)
            for row in self._results.rows
            for cycle, score in enumerate(row.dev_by_cycle)
        ]
        schema = {"run": pl.String, "cycle": pl.Int64, "dev": pl.Float64}
        return pl.DataFrame(rows, schema=schema, orient="row")

    def write(self, folder: StrPath) -> None:
        """Write the frames as parquet and the page as report.html, each whole or not at all."""
        contents = {"report.html": page.render(self._results).encode()}
        for name in FRAMES:
            # Through Python, so that a full disk is an OSError.
            buffer = io.BytesIO()
            getattr(self, name).write_parquet(buffer)
            contents[f"{name}.parquet"] = buffer.getvalue()
        for name, data in contents.items():
            with replace_file(Path(folder, name)) as file:
                file.write_bytes(data)
