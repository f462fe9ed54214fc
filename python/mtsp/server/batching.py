"""Gives the model the texts of all waiting requests at once, on a thread of its own."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from mtsp.document import Document
from mtsp.model.model import Model
from mtsp.model.nil import clustered

Render = Callable[[list[Document]], bytes]

_BATCH_CHARACTERS = 100_000
"""No more requests join a batch of this size, as its first one waits for all the others."""


class _Job(NamedTuple):
    texts: Sequence[str]
    render: Render
    answer: "asyncio.Future[bytes]"


class Batcher:
    """A request never waits for company: those that came during one batch form the next."""

    def __init__(self, model: Model, threads: int) -> None:
        self._model, self._threads = model, threads
        self._waiting = deque[_Job]()
        # Always the same thread, since the allocator keeps memory for each.
        self._thread = ThreadPoolExecutor(1)
        self._worker: asyncio.Task[None] | None = None

    async def answer(self, texts: Sequence[str], render: Render) -> bytes:
        """What `render` makes of the texts' predictions. It runs off the event loop too."""
        job = _Job(texts, render, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await job.answer

    async def _work(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            batch, size = [], 0
            while self._waiting and size < _BATCH_CHARACTERS:
                batch.append(self._waiting.popleft())
                size += sum(len(text) + 100 for text in batch[-1].texts)
            results = await loop.run_in_executor(self._thread, self._outcomes, batch)
            for job, result in zip(batch, results, strict=True):
                if job.answer.cancelled():
                    continue
                if isinstance(result, Exception):
                    job.answer.set_exception(result)
                else:
                    job.answer.set_result(result)

    def _outcomes(self, batch: list[_Job]) -> Sequence[bytes | Exception]:
        """Where a batch fails, each request is tried alone, so that only the one at fault fails."""
        try:
            return self._answers(batch)
        except Exception as error:
            if len(batch) == 1:
                return [error]
        return [self._outcomes([job])[0] for job in batch]

    def _answers(self, batch: list[_Job]) -> list[bytes]:
        texts = [text for job in batch for text in job.texts]
        documents = self._model.predict(texts, threads=self._threads, nil_prefix=None)
        # An id shared with another request would tell one client of another's names.
        return [job.render(list(clustered(islice(documents, len(job.texts))))) for job in batch]
