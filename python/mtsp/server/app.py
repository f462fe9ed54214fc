"""The routes."""

import logging
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse

from mtsp._core import __version__
from mtsp.document import Document
from mtsp.errors import InputError
from mtsp.formats.jsonl import to_record
from mtsp.model.model import Model, thread_count
from mtsp.resolving import records
from mtsp.server import schemas
from mtsp.server.admission import Admission, Limits, refusal
from mtsp.server.batching import Batcher, Render

_JSON = "application/json"
_REFUSALS = schemas.problems(
    {
        400: "The body is not JSON.",
        408: "The body did not arrive in time.",
        413: "The body is too large.",
        415: "The body is not declared as JSON.",
        422: "A field is wrong.",
        503: "The server is busy. `Retry-After` says when to try again.",
    }
)
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; "
    "frame-src 'self'; form-action 'self'"
}
_log = logging.getLogger("mtsp.server")


def _resolved(document: Document, **options: Any) -> dict[str, Any]:
    return records.to_record(document, document.replacements(**options))


def _as_json(inputs: list[schemas.Input], record: Callable[[Document], dict[str, Any]]) -> Render:
    def render(documents: list[Document]) -> bytes:
        for number, (document, given) in enumerate(zip(documents, inputs, strict=True)):
            document.id = str(number) if given.id is None else given.id
        answer = {"documents": list(map(record, documents))}
        return orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)

    return render


def _view(documents: list[Document]) -> bytes:
    documents[0].id = "Entities"
    return documents[0].to_html().encode()


def _rewritten(documents: list[Document]) -> bytes:
    return documents[0].resolved_text().encode()


async def _malformed(request: Request, error: Exception) -> Response:
    """Names the first field at fault. FastAPI's own answer would repeat the whole input."""
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    if isinstance(error.body, bytes):
        return refusal(415, f"Send the header Content-Type: {_JSON}.", "Content-Type")
    if first["type"] == "json_invalid":
        cause = f"{first['ctx']['error']} at character {first['loc'][1]}"
        return refusal(400, f"The body is not JSON: {cause}.", "body")
    steps = (f"[{step}]" if isinstance(step, int) else f".{step:.80}" for step in first["loc"][1:])
    field = "".join(steps).removeprefix(".").encode(errors="replace").decode() or "body"
    return refusal(422, f"{field}: {first['msg'].removeprefix('Value error, ')}.", field)


async def _unreadable(request: Request, error: Exception) -> Response:
    return refusal(400, "The body is not JSON in UTF-8, or is nested too deeply.", "body")


def create_app(model: Model, *, threads: int = 0, limits: Limits | None = None) -> FastAPI:
    """The ASGI application of `mtsp serve`. It refuses a model that cannot read raw text."""
    model("Ada left London. She wrote.").resolved_text()
    batcher = Batcher(model, thread_count(threads))
    page = Path(__file__).with_name("page.html").read_text("utf-8")
    # The interactive pages of documentation would load their scripts from elsewhere.
    app = FastAPI(title="mtsp", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Admission, limits=limits or Limits())
    app.add_exception_handler(RequestValidationError, _malformed)
    app.add_exception_handler(400, _unreadable)

    async def answer(texts: list[str], render: Render, media_type: str) -> Response:
        try:
            body = await batcher.answer(texts, render)
        except InputError as error:
            return refusal(422, str(error), "documents")
        except Exception as error:
            # Without its message, which may quote a user's text.
            frames = "".join(traceback.format_tb(error.__traceback__))
            _log.error("A request failed with %s:\n%s", type(error).__name__, frames)
            return refusal(500, "The analysis failed. The server's log says where.")
        return Response(body, media_type=media_type, headers={"X-Content-Type-Options": "nosniff"})

    @app.post("/v1/predict", response_model=schemas.PredictResponse, responses=_REFUSALS)
    async def predict(body: schemas.PredictRequest) -> Response:
        """Find mentions, with their clusters, types and links."""
        texts = [document.text for document in body.documents]
        return await answer(texts, _as_json(body.documents, to_record), _JSON)

    @app.post("/v1/resolve", response_model=schemas.ResolveResponse, responses=_REFUSALS)
    async def resolve(body: schemas.ResolveRequest) -> Response:
        """Replace pronouns with what they refer to."""
        texts = [document.text for document in body.documents]
        record = partial(_resolved, **body.model_dump(exclude={"documents"}))
        return await answer(texts, _as_json(body.documents, record), _JSON)

    @app.get("/health")
    async def health() -> schemas.Health:
        """Answers at once, however busy the model is."""
        tasks, links = list(model.tasks), model.kb is not None
        return schemas.Health(status="ok", version=__version__, tasks=tasks, links=links)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page, headers=_PAGE_HEADERS)

    @app.post("/", include_in_schema=False)
    async def show(request: Request) -> Response:
        """Answers the page's form, into its frame."""
        form = parse_qs((await request.body()).decode(errors="replace"), keep_blank_values=True)
        if "text" not in form:
            return refusal(422, "text: Field required.", "text")
        if "rewrite" in form:
            return await answer(form["text"][:1], _rewritten, "text/plain")
        return await answer(form["text"][:1], _view, "text/html")

    return app
