"""Works out what a corpus teaches, and turns its annotation into gold values."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from mtsp import _core
from mtsp.config import LAYERS, Config
from mtsp.document import Document, Mention
from mtsp.document.model import COREF, LINK, TYPE
from mtsp.errors import ConfigError, InputError, MtspWarning
from mtsp.metrics.matching import cluster_numbers, match_mentions
from mtsp.metrics.pairing import pair_documents
from mtsp.metrics.partial import is_labelled
from mtsp.model.core_types import DROP, KEEP, MENTION, Task

_FEW_LINKS = 0.2


def choose_tasks(train: Sequence[Document], config: Config, has_kb: bool) -> tuple[Task, ...]:
    """The tasks to learn. Refuses a configuration that the corpus cannot serve."""
    mentions = [mention for document in train for mention in document.mentions]
    if not mentions:
        raise InputError(
            "the training documents have no mentions",
            fix="Train on annotated documents; `mtsp check` shows what a corpus has.",
        )
    annotated = frozenset[str]().union(*(document.tasks for document in train)) - {MENTION}
    labels = {
        name: tuple(sorted({label for m in mentions if (label := m.label(name)) is not None}))
        for name in annotated - {COREF, LINK}
    }
    annotated = frozenset(name for name in annotated if labels.get(name) != ())
    if not any(mention.link for mention in mentions):
        annotated -= {LINK}
    names = list(config.tasks or (name for name in (COREF, TYPE, LINK) if name in annotated))
    if LINK in names and LINK in annotated and not has_kb:
        if config.tasks or LINK in (config.order or ()) or names == [LINK]:
            raise ConfigError("the task link needs a knowledge base", fix="Name one with --kb.")
        names.remove(LINK)
        message = "the corpus has links, which are not learned without a knowledge base (--kb)"
        warnings.warn(message, MtspWarning, stacklevel=3)
    elif has_kb and not (LINK in annotated and LINK in names):
        cause = "`tasks` leaves out link" if LINK in annotated else "the corpus has no links"
        message = f"{cause}, so the knowledge base is not used"
        warnings.warn(message, MtspWarning, stacklevel=3)

    listed = ", ".join(sorted(annotated)) or "none"
    needed = {COREF} if "prune-and-score" in (config.arch, config.start) else set()
    if missing := (set(names) - annotated) or (needed - set(names)):
        raise ConfigError(
            f"the task {min(missing)!r} is needed, and is not among those to be learned",
            fix=f"The corpus annotates: {listed}.",
        )
    if not names:
        raise InputError(
            "the training mentions have no clusters, types or links",
            fix=f"Annotate them, or configure other tasks. The corpus annotates: {listed}.",
        )
    if config.order is not None and set(config.order) != set(names):
        raise ConfigError(
            f"--order has {','.join(config.order)}, and the tasks are {','.join(names)}",
            fix="Name each of the tasks once.",
        )
    if unknown := set(config.svm.costs) - {*names, COREF, TYPE, LINK, MENTION}:
        raise ConfigError(f"svm.costs names {min(unknown)!r}, which is not a task")
    tasks = [Task(name, labels.get(name, ())) for name in names]
    if wide := [task for task in tasks if len(task.labels) > _core.MAX_LABELS]:
        raise InputError(
            f"the task {wide[0].name!r} has {len(wide[0].labels)} labels",
            fix=f"Merge them into at most {_core.MAX_LABELS}.",
        )
    return (*tasks, Task(MENTION, (DROP, KEEP))) if config.mention_task else tuple(tasks)


def check_data(
    train: Sequence[Document],
    dev: Sequence[Document],
    names: Sequence[str],
    kb: _core.KnowledgeBase | None,
) -> None:
    """Refuses or warns of what would otherwise give a poor model, or false scores, in silence."""
    cautions = []
    if dev:
        judged = frozenset[str]().union(*(d.tasks for d in dev if d.mentions))
        lacking = [name for name in names if name not in judged and name != MENTION]
        if judged.isdisjoint(names):
            raise InputError(
                f"the dev documents annotate none of the tasks {', '.join(lacking)}",
                fix="Name others, or none.",
            )
        if lacking:
            cautions.append(f"dev lacks {', '.join(lacking)}, so those confidences are not tuned")
        texts = {tuple(document.words) for document in train}
        if seen := sum(tuple(document.words) in texts for document in dev):
            cautions.append(
                f"{seen} of the {len(dev)} dev documents are also training documents, "
                "so dev's scores and the model's confidences will be too high"
            )
    if len(train) == 1:
        cautions.append(
            "a single training document cannot be held out, so the model will be overconfident. "
            "Split it into several"
        )
    if kb is not None:
        links = {m.link for d in train for m in d.mentions if m.link}
        if (found := sum(kb.find(link) is not None for link in links)) < len(links) * _FEW_LINKS:
            example = min(link for link in links if kb.find(link) is None)
            cautions.append(
                f"the knowledge base has only {found} of the {len(links)} linked ids, and the "
                f"rest, such as {example!r}, are learned as NIL. Is it the right one?"
            )
    for caution in cautions:
        warnings.warn(caution, MtspWarning, stacklevel=4)


def choose_layers(train: Sequence[Document], config: Config) -> tuple[str, ...]:
    """The layers that features read: by default those that every training document has."""
    annotated = [document for document in train if document.mentions]
    lacking = {layer: [d.id for d in annotated if not getattr(d, layer)] for layer in LAYERS}
    for layer in config.layers or ():
        if lacking[layer]:
            raise ConfigError(
                f"the training document {lacking[layer][0]!r} lacks the layer {layer}",
                fix="Leave it out of `layers`.",
            )
    if config.layers is not None:
        return config.layers
    if some := [layer for layer in LAYERS if 0 < len(lacking[layer]) < len(annotated)]:
        message = f"only some training documents have {', '.join(some)}, so the model reads none"
        warnings.warn(message, MtspWarning, stacklevel=3)
    return tuple(layer for layer in LAYERS if not lacking[layer])


def matched(gold: Document, detected: Document) -> list[Mention | None]:
    """For each detected mention, the gold mention that it stands for."""
    (pair,) = pair_documents([gold], [detected], "tokens")
    found = match_mentions(pair, matching(gold)).gold_of
    return [gold.mentions[found[at]] if at in found else None for at in range(len(pair.answers))]


def matching(gold: Document) -> str:
    """How detected mentions are matched with this document's: by head where it shows heads."""
    return "head" if gold.governors else "exact"


def gold_values(
    gold: Document,
    mentions: Sequence[Mention | None],
    tasks: Sequence[Task],
    kb: _core.KnowledgeBase | None,
    partial: bool = False,
) -> list[list[int]]:
    """For each task, the right value of each mention. `None` is a detector's false alarm, unless
    the gold is `partial`: every value of an unlabelled mention is then latent.
    """
    values = []
    for task in tasks:
        if task.name == MENTION:
            values.append([task.labels.index(DROP if m is None else KEEP) for m in mentions])
        elif task.name not in gold.tasks:
            values.append([_core.UNKNOWN] * len(mentions))
        elif task.name == COREF:
            values.append(cluster_numbers([m or Mention(0, 0) for m in mentions]))
        elif task.name == LINK:
            found = (kb.find(m.link) if kb is not None and m and m.link else None for m in mentions)
            values.append([_core.NIL if entity is None else entity for entity in found])
        else:
            numbers: dict[str | None, int] = {label: at for at, label in enumerate(task.labels)}
            labels = (m.label(task.name) if m else None for m in mentions)
            values.append([numbers.get(label, _core.UNKNOWN) for label in labels])
        for at, own in enumerate(mentions if partial else ()):
            if not (own and is_labelled(own)) or (task.name == COREF and own.cluster is None):
                values[-1][at] = _core.UNKNOWN
    return values


def thinned(document: Document, number: int) -> Document:
    """Without speakers or paragraphs in some documents, so that a model also does without them."""
    if number % 2:
        document = replace(document, speakers=None, addressees=None)
    return replace(document, paragraph_starts=None) if number // 2 % 2 else document
