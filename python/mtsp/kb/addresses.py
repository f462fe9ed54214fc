"""Where else an entity is known."""

import re
from urllib.parse import quote

from mtsp import _core

KEYS = WIKIDATA, URL = "wikidata", "url"
"""The keys that a link adds to its mention's `extra`."""

_ITEM = re.compile(r"Q[0-9]+")
_HOST = re.compile(r"[\w-]+(\.[\w-]+)+")


def addresses(kb: _core.KnowledgeBase, id: str) -> dict[str, str]:
    """Its Wikidata id, and the address of its article, Wikidata item or website, if it has them."""
    if (entity := kb.find(id)) is None:
        return {}
    wikidata, site, host = kb.identifiers(entity)
    found = {WIKIDATA: wikidata} if wikidata else {}
    if site:
        found[URL] = site + quote(id, safe="/:,()!*;@$")
    elif _ITEM.fullmatch(wikidata):
        found[URL] = f"https://www.wikidata.org/wiki/{wikidata}"
    elif host and _HOST.fullmatch(host):
        found[URL] = f"https://{host}"
    return found
