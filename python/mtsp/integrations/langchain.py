"""A LangChain document transformer, which needs the extra `langchain`."""

from collections.abc import Sequence
from typing import Any

from mtsp.atomic import StrPath
from mtsp.extras import install_fix
from mtsp.integrations.chunks import Rewriter, open_model
from mtsp.kb import KnowledgeBase
from mtsp.model.model import Model

try:
    from langchain_core.documents import BaseDocumentTransformer, Document
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}. {install_fix('langchain')}", name=error.name) from None


class CoreferenceTransformer(BaseDocumentTransformer):
    """Replaces pronouns in `page_content`, and adds the entities to `metadata`.

    With a `splitter`, such as any `TextSplitter`, it returns that one's chunks. Each then names
    its entities at their first reference, which it takes from the whole document.
    """

    def __init__(
        self,
        model: Model | StrPath | None = None,
        *,
        kb: KnowledgeBase | StrPath | None = None,
        splitter: BaseDocumentTransformer | None = None,
        nouns: bool = True,
        min_confidence: float | None = None,
        threads: int = 0,
    ) -> None:
        self._rewriter = Rewriter(open_model(model, kb), nouns, min_confidence, threads)
        self._splitter = splitter

    def transform_documents(self, documents: Sequence[Document], **kwargs: Any) -> list[Document]:
        """New documents. Those given are not changed."""
        documents = list(documents)
        texts = [document.page_content for document in documents]
        if self._splitter is None:
            chunks = self._rewriter.whole(texts)
        else:
            groups = [self._splitter.transform_documents([document]) for document in documents]
            chunks = self._rewriter.split(texts, [[d.page_content for d in own] for own in groups])
            documents = [document for group in groups for document in group]
        return [
            own.model_copy(
                update={"page_content": chunk.text, "metadata": own.metadata | chunk.metadata}
            )
            for own, chunk in zip(documents, chunks, strict=True)
        ]
