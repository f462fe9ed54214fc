"""What decides a model's answers, beside its weights and its configuration.

The defaults here are for models that are trained from now on. A stored model carries its own
values, and `mtsp.upgrades` gives those of a model from before a setting existed.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, field_validator

from mtsp.config import Section
from mtsp.document.text import SEGMENTATION
from mtsp.errors import ModelError
from mtsp.model.encoder import Windows
from mtsp.model.preparation import FLOOR

SPARSE, NETWORK = KINDS = "sparse", "network"
"""The kinds of model that this release can run, by what supplies their evidence."""

_VERSIONS = ("segmentation", "features")


class Settings(Section):
    """The constants, and the versions of the rules, with which a model was trained."""

    segmentation: Annotated[int, Field(ge=1)] = SEGMENTATION
    """The version of the rules that split plain text into tokens, sentences and turns."""
    features: Annotated[int, Field(ge=1)] = 1
    """The version of the feature templates, with their word lists, bins and score floor."""
    mention_floor: Annotated[float, Field(ge=0, le=1)] = FLOOR
    """The probability from which a mention is offered to a search that may drop it."""
    encoder_windows: Windows = Windows()

    @field_validator("encoder_windows")
    @classmethod
    def _windows_advance(cls, windows: Windows) -> Windows:
        pieces, before, after, faint = windows
        if not (min(before, after) >= 0 and before + after < pieces <= 510 and 0 <= faint <= 1):
            raise ValueError("the encoder's windows are out of range")
        return windows

    def describe(self) -> dict[str, Any]:
        """Every setting, as JSON values."""
        return self.model_dump() | {"encoder_windows": self.encoder_windows._asdict()}

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        """The settings that `describe` gave. Refuses those that this release cannot honour."""
        known = cls.model_fields
        newer = [f"the setting {name!r}" for name in stored if name not in known]
        newer += [
            f"{name} {stored[name]}" for name in _VERSIONS if stored[name] > known[name].default
        ]
        if newer:
            raise ModelError(f"needs {newer[0]}, which this release lacks", fix="Upgrade mtsp.")
        return cls.model_validate(stored)


def known_kind(kind: str) -> str:
    """A stored model's kind, unless only a later release can run it."""
    if kind not in KINDS:
        raise ModelError(f"is of the kind {kind!r}, which this release lacks", fix="Upgrade mtsp.")
    return kind
