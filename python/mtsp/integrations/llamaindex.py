"""A LlamaIndex transformation, which needs the extra `llamaindex`."""

from collections.abc import Sequence
from typing import Any

from pydantic import PrivateAttr, SerializeAsAny

from mtsp.atomic import StrPath
from mtsp.extras import install_fix
from mtsp.integrations.chunks import METADATA, Chunk, Rewriter, open_model
from mtsp.kb import KnowledgeBase
from mtsp.model.model import Model

try:
    from llama_index.core.schema import BaseNode, TransformComponent
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}. {install_fix('llamaindex')}", name=error.name) from None


class CoreferenceTransformation(TransformComponent):
    """Replaces pronouns in each node's text, and adds the entities to its metadata.

    With a `splitter`, such as any `NodeParser`, it returns that one's nodes. Each then names its
    entities at their first reference, which it takes from the whole document.
    """

    # A pipeline's cache goes by the fields, so they hold all that decides the result.
    checksums: tuple[str, str | None]
    splitter: SerializeAsAny[TransformComponent] | None
    nouns: bool
    min_confidence: float | None
    _rewriter: Rewriter = PrivateAttr()

    def __init__(
        self,
        model: Model | StrPath | None = None,
        *,
        kb: KnowledgeBase | StrPath | None = None,
        splitter: TransformComponent | None = None,
        nouns: bool = True,
        min_confidence: float | None = None,
        threads: int = 0,
    ) -> None:
        loaded = open_model(model, kb)
        rewriter = Rewriter(loaded, nouns, min_confidence, threads)
        fields: dict[str, Any] = {"nouns": nouns, "min_confidence": min_confidence}
        fields["checksums"] = loaded.checksum, None if loaded.kb is None else loaded.kb.checksum
        super().__init__(**fields, splitter=splitter)  # type: ignore[call-arg]
        self._rewriter = rewriter

    @classmethod
    def class_name(cls) -> str:
        return "CoreferenceTransformation"

    def __call__(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[BaseNode]:
        """New nodes, with the same ids and relationships. Those given are not changed."""
        texts = [node.get_content() for node in nodes]
        if self.splitter is None:
            chunks = self._rewriter.whole(texts)
        else:
            groups = [self.splitter([node], **kwargs) for node in nodes]
            chunks = self._rewriter.split(texts, [[n.get_content() for n in own] for own in groups])
            nodes = [node for group in groups for node in group]
        return [_rewritten(node, chunk) for node, chunk in zip(nodes, chunks, strict=True)]


def _rewritten(node: BaseNode, chunk: Chunk) -> BaseNode:
    new = node.model_copy(deep=True)
    if chunk.text != node.get_content():
        new.set_content(chunk.text)
        new.embedding = None
    new.metadata.update(chunk.metadata)
    # These lists are for filters. As text, they would count against a chunk's size.
    for excluded in new.excluded_embed_metadata_keys, new.excluded_llm_metadata_keys:
        excluded += [key for key in METADATA if key not in excluded]
    return new
