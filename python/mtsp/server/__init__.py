"""A model behind HTTP, which needs the extra `serve`."""

from mtsp.server.admission import Limits
from mtsp.server.app import create_app
from mtsp.server.running import serve

__all__ = ["Limits", "create_app", "serve"]
