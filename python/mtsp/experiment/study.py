"""From a corpus to a folder of results, doing only the runs that the folder lacks."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from mtsp import upgrades
from mtsp._core import __version__
from mtsp.atomic import StrPath, check_replaceable, replace_file
from mtsp.cluster import Cluster, connect
from mtsp.config import Config
from mtsp.document import Document
from mtsp.errors import InputError, MtspWarning, OutputError
from mtsp.experiment.data import SPLITS, Corpus, Source, gather
from mtsp.experiment.records import VERSION, Record
from mtsp.experiment.results import Finished, Results
from mtsp.experiment.runs import Run, base_of, plan, select
from mtsp.experiment.study_report import StudyReport
from mtsp.experiment.worker import Job, Worker, on_cluster
from mtsp.kb import KnowledgeBase
from mtsp.learn.corpus import choose_tasks
from mtsp.learn.progress import Progress, Step, silent
from mtsp.learn.training import configuration
from mtsp.model.core_types import MENTION
from mtsp.model.model import thread_count

MARKER = "experiment.json"
_FORMAT = "mtsp-experiment"


def task_names(train: Sequence[Document], config: Config, has_kb: bool) -> list[str]:
    """The tasks that a run can order. Refuses a configuration that the corpus cannot serve."""
    return [task.name for task in choose_tasks(train, config, has_kb) if task.name != MENTION]


def _sizes(corpus: Corpus) -> dict[str, dict[str, int]]:
    return {
        name: {
            "documents": len(documents),
            "tokens": sum(len(document.words) for document in documents),
            "mentions": sum(len(document.mentions) for document in documents),
        }
        for name, documents in zip(SPLITS, corpus[:3], strict=True)
    }


def _earlier(folder: Path) -> Mapping[str, Any]:
    """What the folder's last study was. Refuses a folder that holds anything else."""
    check_replaceable(folder, MARKER)
    if not (folder / MARKER).exists():
        return {}
    try:
        description = dict(json.loads((folder / MARKER).read_bytes()))
    except (OSError, TypeError, ValueError):
        description = {}
    if description.get("format") != _FORMAT or not upgrades.STUDY.reads(description):
        raise OutputError(
            f"does not describe a study in format version {VERSION}",
            path=folder / MARKER,
            fix="Choose another folder.",
        )
    return upgrades.STUDY.upgraded(description)


def _describe(folder: Path, earlier: Mapping[str, Any], data: str, base: Config) -> None:
    own = {"data": data, "configuration": base.model_dump(mode="json"), "release": __version__}
    if changed := [name for name, value in own.items() if earlier.get(name, value) != value]:
        message = (
            f"the {' and the '.join(changed)} changed since the last study in {folder}, "
            "so its runs count only where they are the same"
        )
        warnings.warn(message, MtspWarning, stacklevel=3)
    with replace_file(folder / MARKER) as file:
        description = {"format": _FORMAT, "version": VERSION, **own}
        file.write_text(json.dumps(description, indent=2) + "\n", encoding="utf-8")


def run(
    train: Source,
    *,
    dev: Source,
    test: Source,
    out: StrPath,
    kb: KnowledgeBase | StrPath | None = None,
    config: Config | StrPath | None = None,
    only: str | Sequence[str] = (),
    extra_task: str | None = None,
    folds: int | None = None,
    threads: int = 0,
    cluster: "Cluster | None" = None,
    read_options: Mapping[str, Any] | None = None,
    on_error: Callable[[InputError], None] | None = None,
    progress: Progress = silent,
    **options: Any,
) -> StudyReport:
    """Run the study, and write its tables and its page to the folder `out`.

    Each split is a path or documents. `config` and `options` give the base configuration, as in
    `mtsp.train`. `only` names runs or groups; the report also has the others that `out` holds for
    the same data and configuration. `read_options` and `on_error` go to `mtsp.read`. On a
    `cluster`, given as in `mtsp.train`, each worker does whole runs on one thread. With `folds`,
    each run is cross-validated: "test" is then every document of train and test, each scored by
    the one fold that holds it out.
    """
    base, threads = base_of(configuration(config, options)), thread_count(threads)
    folder = Path(out)
    earlier = _earlier(folder)
    corpus, data = gather((train, dev, test), kb, read_options or {}, on_error)
    tasks = task_names(corpus.train, base, corpus.kb is not None)
    runs = plan(base, tasks, extra_task)
    chosen = select(runs, only)
    every = tasks if extra_task is None else [*tasks, extra_task]
    if extra_task is not None:
        choose_tasks(corpus.train, base.changed({"tasks": every}), corpus.kb is not None)
    corpus.check(every)
    parts = corpus.folds(folds)

    checkpoints = str((folder / "checkpoints").absolute())
    jobs = {
        (r.name, fold): Job(data, base.changed(r.changes), r.tested, threads, checkpoints, fold)
        for r in runs
        for fold in parts
    }
    keys = {name: job.key for name, job in jobs.items()}
    found = (Record.find(folder / "runs", key) for key in set(keys.values()))
    records = {record.key: record for record in found if record}
    # Runs that come to the same configuration are one job, under the first of their names.
    pending: dict[str, tuple[str, Job]] = {}
    for fold, own in product(parts, chosen):
        if keys[own.name, fold] not in records:
            name = own.name if fold is None else f"{own.name}, fold {fold.number + 1}"
            pending.setdefault(keys[own.name, fold], (name, jobs[own.name, fold]))

    def is_finished(own: Run) -> bool:
        return all(keys[own.name, fold] in records for fold in parts)

    _describe(folder, earlier, data.fingerprint, base)
    if finished := sum(map(is_finished, chosen)):
        progress(Step("study", f"{finished} of {len(chosen)} runs are finished already"))

    def performed() -> Iterable[Record]:
        if cluster is not None and pending:
            with connect(cluster, threads) as workers:
                yield from on_cluster(workers, [job for _, job in pending.values()])
            return
        worker = Worker({data.fingerprint: corpus})
        for name, job in pending.values():

            def show(step: Step, name: str = name) -> None:
                progress(step._replace(part=f"{name}, {step.part}", message=""))

            yield worker.perform(job, show)

    for done, record in enumerate(performed(), 1):
        record.save(folder / "runs")
        records[record.key] = record
        news = f"dev {record.dev.figures['mean']:.2f}, trained in {record.train_seconds:.1f} s"
        name, _ = pending[record.key]
        progress(Step("study", f"{done} of {len(pending)}, {name}: {news}", done, len(pending)))

    rows = [
        Finished(
            own,
            base.changed(own.changes),
            Record.pooled([records[keys[own.name, fold]] for fold in parts]),
        )
        for own in filter(is_finished, runs)
    ]
    report = StudyReport(Results(base, tasks, extra_task, _sizes(corpus), runs, rows, folds))
    report.write(folder)
    return report
