"""What is asked of a release when it is frozen, and of today's code when it is compared with it.

Both run this file, so it uses released names only.
"""

import dataclasses
import inspect
import pkgutil
from importlib import import_module

import mtsp

MODELS = ("joint", "cyclic", "pruned", "paper", "prune-and-score", "tagged", "detecting", "encoder")
READS_TEXT = ("bundled", "detecting")
# Public, though no `__all__` lists them.
DOCUMENTED = {
    "mtsp.document.frame": ["frame"],
    "mtsp.document.text": ["from_text", "from_turns", "tokenize"],
    "mtsp.document.view": ["page"],
    "mtsp.errors": [
        *("ClusterError", "ConfigError", "DownloadError", "InputError"),
        *("KnowledgeBaseError", "ModelError", "OutputError"),
    ],
    "mtsp.learn.detector": ["train_detector"],
    "mtsp.model.nil": ["NilClusterer"],
    "mtsp.sample": ["DEV", "KB", "STORY", "TEST", "TRAIN"],
    "mtsp.spacy_component": ["Component", "make_component"],
}


def described(document):
    """All that a prediction says, as JSON values."""
    return {
        "words": " ".join(document.words),
        "sentences": document.sentence_starts,
        "speakers": document.speakers,
        "mentions": [
            [m.start_char, m.end_char, m.cluster, m.type, m.link, m.entity]
            for m in document.mentions
        ],
        "confidences": [
            {task: round(value, 4) for task, value in m.confidence.items()}
            for m in document.mentions
        ],
    }


def answers(name, model, inputs):
    """A model's predictions for given mentions and, if it reads text, for strings and files."""
    documents = list(mtsp.read(inputs / "test.jsonl"))
    if name in READS_TEXT:
        texts = sorted(inputs.glob("*.txt"))
        documents += [path.read_text("utf-8") for path in texts]
        documents += mtsp.read(texts)
    return [
        described(document) | {"resolved": document.resolved_text()}
        for document in model.predict(documents, threads=1)
    ]


def kb_answers(kb):
    names = ["Brindlewick", "port averly", "Skerrow", "Verrin", "nobody at all"]
    found = {name: kb.lookup(name) for name in names}
    return {
        name: [[c.id, round(c.score, 4), kb.entity(c.id).description] for c in candidates]
        for name, candidates in found.items()
    }


def spacy_answers(doc):
    return {
        "spans": [[s.text, s.label_, s.kb_id_, s._.mtsp_name] for s in doc.spans["mtsp"]],
        "clusters": [[span.start_char for span in group] for group in doc._.mtsp_clusters],
        "resolved": doc._.mtsp_resolved_text,
        "document": described(doc._.mtsp),
    }


def parameters(function):
    """Each parameter's name and kind, and its default: `...` unless that is a plain value."""

    def default(value):
        if value is inspect.Parameter.empty:
            return None
        return repr(value) if isinstance(value, bool | int | float | str | None) else "..."

    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # A class that inherits its constructor from a builtin.
        return []
    return [[own.name, own.kind.name, default(own.default)] for own in found]


def members(cls):
    """The public names that mtsp itself gives a class."""
    names = (
        {field.name for field in dataclasses.fields(cls)}
        if dataclasses.is_dataclass(cls)
        else set()
    )
    names |= set(getattr(cls, "model_fields", ()))
    for base in cls.__mro__:
        if base.__module__.startswith("mtsp"):
            names |= {name for name in vars(base) if not name.startswith(("_", "model_"))}
    return sorted(names)


def python_surface(public):
    """The parameters of each of a module's names and of their members; `None` for a value."""
    found = {}
    for module, names in public.items():
        imported = import_module(module)
        for name in (name for name in names if hasattr(imported, name)):
            value = getattr(imported, name)
            found[f"{module}:{name}"] = parameters(value) if callable(value) else None
            for member in members(value) if inspect.isclass(value) else ():
                own = getattr(value, member, None)
                signature = parameters(own) if inspect.isroutine(own) and callable(own) else None
                found[f"{module}:{name}.{member}"] = signature
    return found


def modules():
    found = (own.name for own in pkgutil.walk_packages(mtsp.__path__, "mtsp."))
    return ["mtsp", *sorted(name for name in found if "._" not in name)]


def public_names():
    listed = {name: getattr(import_module(name), "__all__", None) for name in modules()}
    return {name: list(names) for name, names in listed.items() if names} | DOCUMENTED


def commands():
    """For each command, whether each of its arguments and flags is required."""
    from typer.main import get_command

    from mtsp.cli import app

    def walk(name, command):
        flags, place = {}, 0
        for own in command.params:
            if own.param_type_name == "argument":
                place += 1
                flags[f"argument {place}"] = own.required
            else:
                flags |= dict.fromkeys([*own.opts, *own.secondary_opts], own.required)
        yield name, flags
        for word, inner in getattr(command, "commands", {}).items():
            yield from walk(f"{name} {word}", inner)

    return dict(walk("mtsp", get_command(app)))


def keys(values, prefix=""):
    """The dotted names in nested tables."""
    for key, value in values.items():
        yield from keys(value, f"{prefix}{key}.") if isinstance(value, dict) else [prefix + key]
