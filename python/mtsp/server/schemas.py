"""The bodies of requests and responses, from which the OpenAPI description is made."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

MOST_DOCUMENTS = 1000
"""In one request. An empty document costs far more than its bytes in the body."""


def _valid_unicode(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no text holds."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(f"character {error.start} is a lone surrogate") from None
    return text


Text = Annotated[str, AfterValidator(_valid_unicode)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Input(_Request):
    """A text to analyse."""

    id: Text | None = Field(None, description="By default its place in the list, from 0.")
    text: Text = Field(examples=["Ada left London. She wrote."])


class PredictRequest(_Request):
    """Texts, which are answered in order."""

    documents: list[Input] = Field(max_length=MOST_DOCUMENTS)


class ResolveRequest(PredictRequest):
    """Texts, and the options of `Document.replacements`."""

    nouns: bool = Field(True, description='Whether descriptions like "the firm" are replaced.')
    min_confidence: float | None = Field(None, ge=0, le=1, description="By default a safe one.")
    passages: Literal["paragraphs", "sentences"] | None = Field(
        None, description="Replace only the first reference to an entity in each of these."
    )


class Span(BaseModel):
    """Some of a text. Offsets count code points, and the end is exclusive."""

    start_char: int
    end_char: int
    text: str


class Mention(Span, extra="allow"):
    """A span that refers to an entity. `start` and `end` count tokens."""

    start: int
    end: int
    cluster: int | None = None
    type: str | None = None
    link: str | None = None
    entity: str | None = Field(None, description="An id that holds across one request.")
    confidence: dict[str, float] = {}


class Predicted(BaseModel, extra="allow"):
    """A document, as a line of mtsp's JSON Lines."""

    id: str
    text: str
    sentences: list[list[str]]
    mentions: list[Mention]


class PredictResponse(BaseModel):
    """One document for each text."""

    documents: list[Predicted]


class Replacement(Span):
    """`text` takes the place of these characters of the input."""

    confidence: float
    source: Span = Field(description="The mention that the words come from.")


class Resolved(BaseModel):
    """A rewritten text, and the changes that made it."""

    id: str
    text: str
    replacements: list[Replacement]


class ResolveResponse(BaseModel):
    """One rewritten text for each text."""

    documents: list[Resolved]


class Health(BaseModel):
    """The model is loaded."""

    status: Literal["ok"]
    version: str
    tasks: list[str]
    links: bool = Field(description="Whether it has a knowledge base.")


class Problem(BaseModel):
    """Why a request was refused."""

    detail: str
    field: str | None = Field(None, examples=["documents[0].text"])


def problems(descriptions: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    """The refusals of a route, as FastAPI lists them."""
    return {code: {"model": Problem, "description": text} for code, text in descriptions.items()}
