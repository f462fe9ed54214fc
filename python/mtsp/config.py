"""One typed configuration, which feeds the command line, the TOML file and the saved model."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from mtsp import config_files
from mtsp.config_files import Changes
from mtsp.errors import ConfigError
from mtsp.textio import StrPath

Architecture = Literal["stsp", "pipeline", "joint", "cyclic", "prune-and-score"]
Pruning = Literal["none", "agnostic", "sensitive"]
Group = Literal[
    "words",
    "pronouns",
    "syntax",
    "speakers",
    "modifiers",
    "chains",
    "constraints",
    "agreement",
    "wholes",
    "lexicon",
    "aliases",
    "context",
    "descriptions",
    "edge-words",
    "relatedness",
    "embeddings",
    "clusters",
    "names",
    "spans",
]
Layer = Literal["upos", "xpos", "morphology", "governors", "relations"]
GROUPS: tuple[Group, ...] = get_args(Group)
LAYERS: tuple[Layer, ...] = get_args(Layer)
_OFF: tuple[Group, ...] = ("constraints", "edge-words", "relatedness", "clusters")

Count = Annotated[int, Field(ge=1, le=1000)]
Positive = Annotated[float, Field(gt=0, le=1000)]
Share = Annotated[float, Field(gt=0, le=1)]
Bits = Annotated[int, Field(ge=10, le=24)]


class Section(BaseModel):
    """A table of the TOML file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    @field_validator("*", mode="before")
    @classmethod
    def _is_no_stray_boolean(cls, value: Any, info: ValidationInfo) -> Any:
        """`beam = true` would otherwise be read as 1."""
        default = cls.model_fields[info.field_name or ""].default
        if isinstance(value, bool) and not isinstance(default, bool):
            raise ValueError("Input should be a value, not true or false")
        return value


class Features(Section):
    """What a document is compiled to."""

    groups: tuple[Group, ...] = tuple(group for group in GROUPS if group not in _OFF)
    """The groups of templates in use."""
    intra: Literal["scores", "features", "both"] = "scores"
    """What stands for a task in the scoring function: its classifier's scores, or its features."""
    window: Count = 40
    """The recent mentions that the first pass looks at, beside those that its index finds."""
    antecedents: Count = 10
    """The antecedents that it keeps."""
    candidates: Count = 12
    """The paper's L: the pairs of query and entity that a mention retrieves."""
    links: Count = 5
    """The likeliest of those, which the search sees."""
    bits: Bits = 20
    """A classifier has 2^bits weights."""

    @property
    def scoring_bits(self) -> int:
        """The same for a scoring function."""
        return min(self.bits, 18) if self.intra == "scores" else self.bits


class Classifier(Section):
    """The i.i.d. classifiers, trained by AdaGrad."""

    epochs: Count = 4
    rate: Annotated[float, Field(gt=0, le=10)] = 0.08
    damping: Annotated[float, Field(ge=1e-6, le=1000)] = 0.5
    """Where a feature's sum of squared gradients starts. More keeps rare features smaller."""
    dropout: Annotated[float, Field(ge=0, le=0.9)] = 0.1
    folds: Annotated[int, Field(ge=2, le=20)] = 4
    """Later stages learn from classifiers that were trained without one fold each."""


class Network(Section):
    """The networks that bring an encoder's vectors into each task."""

    dimensions: Count = 256
    """The principal components of the vectors that are kept."""
    pair_dimensions: Count = 96
    """Those that the projections of mentions, antecedents and entities read."""
    hidden: Count = 96
    """The hidden units over a mention."""
    pair_hidden: Count = 80
    """Those over a mention and an antecedent or entity."""
    rank: Count = 80
    """The length of the two projections whose product those units read."""
    description: Annotated[int, Field(ge=1, le=256)] = 24
    """The word pieces that are read of an entity's name and description."""
    folds: Annotated[int, Field(ge=2, le=20)] = 3
    """One network is trained without each fold. Prediction takes their mean."""
    epochs: Count = 10
    """The most epochs. The held-out fold picks among them."""
    rate: Share = 0.0012
    """That of RMSProp."""
    decay: Annotated[float, Field(ge=0, le=1)] = 1.0
    """That of the weights."""
    dropout: Annotated[float, Field(ge=0, le=0.9)] = 0.45


class Search(Section):
    """The search, beyond the beam's width."""

    steps: Annotated[int, Field(ge=0, le=10**9)] = 10**6
    """The most steps in one document."""
    tree_moves: bool = True
    """Whether whole trees are relabelled by dynamic programming before single slots change."""


class Costs(Section):
    """What each kind of mistake in one task costs in training."""

    wrong: Positive = 1.0
    missed: Positive = 1.0
    """A new cluster or NIL, where an antecedent or an entity is right."""
    spurious: Positive = 1.0
    """The reverse."""


class Svm(Section):
    """The latent structured SVM."""

    c: Positive = 0.0001
    rounds: Count = 4
    """The most rounds of CCCP."""
    passes: Count = 3
    """The most cutting-plane passes in one round."""
    patience: Count = 6
    """Training stops after this many passes without a better dev score."""
    cache: Annotated[int, Field(ge=2, le=1000)] = 12
    """The most constraints that a document keeps."""
    tolerance: Positive = 0.1
    """A constraint is added only if it is violated by this much more than the cached ones."""
    damping: Annotated[float, Field(ge=0, le=1000)] = 3.0
    """How strongly each solve stays near the last one. It changes the path, not the optimum."""
    average: bool = True
    """Whether the weights of the passes are averaged. Without this and `damping` they swing."""
    loss: Literal["hamming", "bcubed"] = "hamming"
    """The loss of coreference."""
    costs: dict[str, Costs] = {
        "coref": Costs(wrong=2, missed=2, spurious=1.5),
        "link": Costs(wrong=2, missed=3),
    }
    """By task. A task without an entry has the Hamming loss."""
    criterion: Literal["mean", "hamming"] = "mean"
    """What dev is judged by: the mean of CoNLL, accuracy and link F1, or Hamming accuracy."""


class Cyclic(Section):
    """The cyclic architecture."""

    training_cycles: Count = 3
    """The most cycles of training. Dev picks among them."""
    limit: Count = 10
    """The most cycles of prediction."""


class Ranker(Section):
    """Boosted trees that XGBoost learns."""

    depth: Annotated[int, Field(ge=1, le=30)] = 5
    rounds: Annotated[int, Field(ge=1, le=10_000)] = 30
    """The number of trees."""
    rate: Share = 0.3
    leaf: Annotated[float, Field(ge=0, le=10**6)] = 1.0
    """The least sum of second derivatives in a leaf: XGBoost's `min_child_weight`."""
    ridge: Annotated[float, Field(ge=0, le=10**6)] = 1.0
    """The L2 penalty on leaves: XGBoost's `lambda`."""
    sample: Share = 1.0
    """The share of the features that each tree may use."""


class Pruner(Section):
    """The score-agnostic and the score-sensitive pruner."""

    alphas: Annotated[tuple[Share, ...], Field(min_length=1)] = (0.3, 0.5)
    """The values from which dev chooses `alpha`."""
    iterations: Count = 3
    """How often ranking examples are collected and the ranker is learned."""
    columns: Annotated[int, Field(ge=1, le=50_000)] = 256
    """The commonest features of Ψ, which are all that the ranker sees."""
    mentions: Annotated[int, Field(ge=1)] = 25_000
    """The ranker learns from a random sample of documents with about this many mentions."""
    negatives: Count = 5
    """GOOD > BAD keeps a random sample of this many bad actions for each good one."""
    few: Annotated[float, Field(ge=0, le=1000)] = 0.5
    """Score-sensitive: the most bad actions that join GOOD', for each good one."""
    anchored: bool = True
    """Score-sensitive: whether the ranker also learns GOOD > BAD, which the paper's does not."""
    ranker: Ranker = Ranker()


class PruneAndScore(Section):
    """Prune-and-Score coreference."""

    b: Count | Literal["all"] = 4
    """The actions that the pruner keeps. With `all` there is no pruner: only scoring."""
    iterations: Count = 1
    """How often the states that the learned policy reaches join the training data."""
    rehearsal: Share = 0.3
    """The policies that only collect states have this share of the trees, at a higher rate."""
    bias: Annotated[float, Field(ge=-100, le=100)] = 0.3
    """What the scorer adds to every MERGE, as a missed link costs more than a spurious one."""
    pruner: Ranker = Ranker(depth=4, rounds=16, leaf=5, ridge=20)
    scorer: Ranker = Ranker(depth=6, rounds=100, rate=0.15, leaf=5, ridge=20, sample=0.4)


class Config(Section):
    """Everything that decides what `train` makes of a corpus."""

    arch: Architecture = "joint"
    order: tuple[str, ...] | None = None
    """The order of the tasks in a pipeline or a cycle."""
    shared_weights: bool = False
    pruning: Pruning = "none"
    alpha: Share | None = None
    """The share of actions that a pruner keeps. By default dev chooses it."""
    beam: Count = 5
    """The beam's width, and how many steps in a row may fail to improve."""
    start: Literal["classifiers", "stsp", "random", "prune-and-score"] = "classifiers"
    """The output from which the joint search starts."""
    detect_mentions: bool = False
    mention_task: bool = False
    """Whether the detector over-generates, and the search keeps or drops each mention."""
    encoder: Annotated[str, Field(min_length=1)] | None = None
    """A transformer's Hugging Face name or folder."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    tasks: Annotated[tuple[str, ...], Field(min_length=1, max_length=30)] | None = None
    """By default those of coref, type and link that the corpus has. Other names are label tasks."""
    layers: tuple[Layer, ...] | None = None
    """The input's layers that features read. By default, all that every training document has."""
    features: Features = Features()
    classifier: Classifier = Classifier()
    network: Network = Network()
    search: Search = Search()
    svm: Svm = Svm()
    cyclic: Cyclic = Cyclic()
    pruner: Pruner = Pruner()
    prune_and_score: PruneAndScore = PruneAndScore()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        needs = [
            (self.pruning != "none", self.arch == "joint", "--pruning", "--arch joint"),
            (self.alpha is not None, self.pruning != "none", "--alpha", "--pruning"),
            (self.shared_weights, self.arch == "cyclic", "--shared-weights", "--arch cyclic"),
            (
                self.order is not None,
                self.arch in ("pipeline", "cyclic"),
                "--order",
                "--arch pipeline or --arch cyclic",
            ),
            (self.start != "classifiers", self.arch == "joint", "start", "--arch joint"),
            (self.mention_task, self.detect_mentions, "mention_task", "--detect-mentions"),
            (
                self.encoder is not None,
                self.features.intra != "features",
                "--encoder",
                'features.intra "scores" or "both"',
            ),
            (bool(self.layers), not self.detect_mentions, "layers", "given mentions"),
        ]
        for given, allowed, option, needed in needs:
            if given and not allowed:
                cause, key = f"{option} works only with {needed}", option.lstrip("-")
                raise _OptionError.at([key.replace("-", "_")], cause, "Change one of them.")
        for option, names in ("--order", self.order), ("tasks", self.tasks):
            if names is not None and len(set(names)) < len(names):
                cause = f"{option} names a task twice"
                raise _OptionError.at([option.lstrip("-")], cause, "Name each task once.")
        return self

    @field_validator("order", "tasks", "layers", mode="before")
    @classmethod
    def _split(cls, names: Any) -> Any:
        """A list of names may be written as on the command line."""
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @model_validator(mode="wrap")
    @classmethod
    def _explains(cls, values: Any, validate: Callable[[Any], Self]) -> Self:
        try:
            return validate(values)
        except ValidationError as error:
            raise _explained(error) from None

    @classmethod
    def load(cls, source: StrPath, changes: Mapping[str, Any] | None = None) -> "Config":
        """The configuration in a TOML file, or the one that ships under a name, such as `paper`.

        A file's key `base` names the configuration that it changes, and `changes` come last.
        """
        return cls()._with([*config_files.read(source), Changes(changes or {})])

    def changed(self, changes: Mapping[str, Any] | None = None, /) -> "Config":
        """A copy with these changes, in which a table changes only the keys that it has."""
        return self._with([Changes(changes or {})])

    def _with(self, layers: Sequence[Changes]) -> "Config":
        """Only the result has to be consistent, so an option can complete a file."""
        values = self.model_dump()
        for layer in layers:
            # `paper` names a start, and must still serve the architectures that have none.
            if layer.values.get("arch", "joint") != "joint":
                values["start"] = "classifiers"
            values = config_files.merged(values, layer.values)
        try:
            return Config.model_validate(values)
        except _OptionError as error:
            path, line = config_files.origin(layers, error.keys)
            raise ConfigError(error.cause, path=path, line=line, fix=error.fix) from None


class _OptionError(ConfigError):
    keys: Sequence[str] = ()
    """The tables that hold the option at fault, and its own key."""

    @classmethod
    def at(cls, keys: Sequence[str], cause: str, fix: str) -> Self:
        error = cls(cause, fix=fix)
        error.keys = keys
        return error


def _explained(error: ValidationError) -> ConfigError:
    first = error.errors()[0]
    keys = [key for key in first["loc"] if isinstance(key, str)]
    name = ".".join(keys)
    if first["type"] != "extra_forbidden":
        tables = first["type"] in ("model_type", "dict_type")
        fix = "Input should be a table" if tables else first["msg"].removeprefix("Value error, ")
        cause = f"{name or 'a configuration'} cannot be {reprlib.repr(first['input'])}"
        return _OptionError.at(keys, cause, f"{fix.replace('a valid tuple', 'a list')}.")
    section: Any = Config()
    for key in keys[:-1]:
        section = getattr(section, key, Costs())
    choices = ", ".join(type(section).model_fields)
    return _OptionError.at(keys, f"there is no option {name!r}", f"Choose from {choices}.")
