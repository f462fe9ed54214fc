import bz2
import gzip
import lzma
import re
from xml.etree import ElementTree

import pytest

import mtsp.kb
from mtsp.errors import KnowledgeBaseError, MtspWarning
from wikis import page, wikipedia

CITY = """{{Short description|City}}{{Infobox settlement
| name = Port Averly | leader = [[Ilsa Marn|the mayor]]
| website = {{URL|https://www.averly.test/home}}
}}
[[File:Quay.jpg|thumb|The quay on the [[river Senn]]]]
'''Port Averly''' ({{IPA|x}}; founded 1620), or '''the Gate''', is a city<ref>A [[book]].</ref> \
on the [[Senn#Mouth|Senn]] &amp; the sea. It has [[tram]]s.<!-- [[Ilsa Marn|hidden]] -->

== Life ==
{| class="wikitable"
| [[Old Senn|old river]] || [[No such page]] || [[Loop]]
|}
* {{Official website|http://visit-averly.test}}
[[Category:Ports|Averly]] [[fr:Tram]]"""
MEANINGS = """'''Marn''' may refer to:
* [[Ilsa Marn]], mayor of [[Port Averly]]
{{hndis}}"""
PAGES = [
    page("Port Averly", CITY),
    page("Ilsa Marn", "Dr. Ilsa Marn is a mayor. She rides the [[Tram|tram]] by the [[Senn]]."),
    page("River Senn"),
    page("Tram"),
    page("Book"),
    page("Marn", MEANINGS),
    page("Senn", redirect="River Senn"),
    page("Old Senn", redirect="Senn"),
    page("Loop", redirect="Pool"),
    page("Pool", redirect="Loop"),
    page("Talk:Tram", "[[Tram|chatter]]", namespace=1),
]
DUMP = wikipedia(*PAGES)


def anchors(kb, query):
    return {hit.id: hit.anchors for hit in kb.lookup(query)}


def test_an_article_gives_its_sentence_types_websites_and_links(build):
    kb = build(DUMP)
    assert list(kb) == ["Book", "Ilsa_Marn", "Marn", "Port_Averly", "River_Senn", "Tram"]
    city = kb.entity("Port_Averly")
    assert city.description == "Port Averly, or the Gate, is a city on the Senn & the sea."
    assert city.types == ["settlement", "Ports"]
    assert city.websites == ["averly.test", "visit-averly.test"]
    assert city.outlinks == ["Ilsa_Marn", "River_Senn", "Tram"]
    assert kb.entity("Ilsa_Marn").description == "Dr. Ilsa Marn is a mayor."
    assert kb.entity("River_Senn").inlinks == 2


def test_anchors_are_counted_through_redirects(build):
    kb = build(DUMP)
    # Two links, and the redirect itself.
    assert anchors(kb, "Senn") == {"River_Senn": 3}
    assert anchors(kb, "old river") == {"River_Senn": 1}
    assert anchors(kb, "trams") == {"Tram": 1}
    assert anchors(kb, "the Gate") == {"Port_Averly": 1}
    assert not any(map(kb.lookup, ["hidden", "chatter", "Loop", "No such page"]))


def test_a_disambiguation_page_lends_its_name_to_what_it_lists(build):
    kb = build(DUMP)
    assert [id for id in kb if kb.entity(id).is_disambiguation] == ["Marn"]
    assert anchors(kb, "Marn") == {"Marn": 0, "Ilsa_Marn": 1}


@pytest.mark.parametrize("title", ["NCY: Harbour", "Ben-Tor: A Tale", "Averly: The Film"])
def test_a_title_with_a_colon_is_no_link_to_another_language(build, title):
    kb = build(wikipedia(page("Ann", f"Ann made [[{title}]]."), page(title)))
    assert kb.entity("Ann").description == f"Ann made {title}."
    assert kb.entity("Ann").outlinks == [title.replace(" ", "_")]


def test_another_wiki_has_its_own_namespaces_and_letter_case(build):
    pages = page("see", "Ein [[ufer]]. [[Kategorie:Gewässer]]"), page("ufer"), page("Ufer")
    kb = build(wikipedia(*pages, language="de", category="Kategorie", case="case-sensitive"))
    assert (kb.entity("see").types, kb.entity("see").outlinks) == (["Gewässer"], ["ufer"])


def streams(text, size):
    data = text.encode()
    return b"".join(bz2.compress(data[at : at + size]) for at in range(0, len(data), size))


@pytest.mark.parametrize(
    "sources",
    [
        [gzip.compress(DUMP.encode())],
        [lzma.compress(DUMP.encode())],
        [bz2.compress(DUMP.encode())],
        [streams(DUMP, 200)],
        [DUMP.replace("\n", "\r\n").encode("utf-8-sig")],
        ['<?xml version="1.0" encoding="UTF-8"?>\n' + DUMP],
        [{"part1.xml": wikipedia(*PAGES[5:]), "part2.xml": wikipedia(*PAGES[:5])}],
    ],
    ids=["gzip", "xz", "bzip2", "multistream", "Windows", "declaration", "parts"],
)
def test_packaging_changes_nothing(build, sources):
    assert build(*sources, threads=2).checksum == build(DUMP).checksum


def test_batches_may_end_anywhere(build, monkeypatch):
    whole = build(DUMP)
    monkeypatch.setattr("mtsp.kb.builder._DUMP_BYTES_AT_ONCE", 1)
    monkeypatch.setattr("mtsp.kb.source._SEGMENT", 64)
    monkeypatch.setattr("mtsp.kb.source._CHUNK", 5)
    assert build(streams(DUMP, 300), threads=2).checksum == whole.checksum


def test_a_dump_cut_anywhere_is_refused(build):
    for end in [*range(20, len(DUMP), 97), DUMP.index("</mediawiki>"), len(DUMP) - 2]:
        with pytest.raises(KnowledgeBaseError, match=r"source\d+:\d+: the dump is truncated"):
            build(DUMP[:end])


@pytest.mark.parametrize("cut", [DUMP[: DUMP.index("Talk:")], streams(DUMP, len(DUMP) - 30)[:-9]])
def test_the_whole_pages_of_a_truncated_dump_are_kept_on_request(build, cut):
    with pytest.raises(KnowledgeBaseError, match="--allow-truncated"):
        build(cut)
    with pytest.warns(MtspWarning, match="truncated"):
        assert build(cut, allow_truncated=True).checksum == build(DUMP).checksum


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_flipped_byte_in_a_compressed_dump_is_never_read_as_text(build, compress):
    data = bytearray(compress(DUMP.encode()))
    data[len(data) // 2] ^= 0x10
    with pytest.raises(KnowledgeBaseError, match="damaged"):
        build(bytes(data), allow_truncated=True)


@pytest.mark.parametrize(
    "bad",
    [
        b"<page><title>A</ns></page>",
        b"<page><title>\xff</title></page>",
        b"<page><ns>0</ns><revision><text/></revision></page>",
        b"<page><title>A</title><ns>0</ns></page>",
        b"<page><title>A &nbsp;</title></page>",
        b"<page><title>A &#xD800;</title></page>",
        b"<page><title>A</title>" + page("B").replace("\n", "").encode(),
        b"\0\0\0\0",
    ],
)
def test_a_corrupt_page_is_refused_with_its_line(build, bad):
    dump = wikipedia(page("Good"), "@", page("Later")).encode().replace(b"@", bad)
    with pytest.raises(KnowledgeBaseError, match="source1:7: the dump is corrupt"):
        build(dump, allow_truncated=True)


@pytest.mark.parametrize("place", ["<mediawiki", "<page>"])
@pytest.mark.parametrize("kind", ["external", "recursive", "nested"])
def test_declared_entities_are_refused_unread(build, tmp_path, kind, place):
    private = tmp_path / "private.txt"
    private.write_text("swordfish")
    levels = "".join(f'<!ENTITY e{n} "{f"&e{n + 1};" * 10}">' for n in range(12))
    declarations = {
        "external": f'<!ENTITY e0 SYSTEM "{private.as_uri()}">',
        "recursive": '<!ENTITY e0 "&e0;">',
        "nested": levels + '<!ENTITY e12 "swordfish">',
    }
    dump = wikipedia(page("A", "@")).replace("@", "&e0;")
    with pytest.raises(KnowledgeBaseError, match="DOCTYPE") as refusal:
        build(dump.replace(place, f"<!DOCTYPE mediawiki [{declarations[kind]}]>{place}"))
    assert "swordfish" not in str(refusal.value)


@pytest.mark.parametrize(
    "unit", ["{{", "[[", "<ref>", "<a ", "(", "\n{|", "{{infobox|", "'''", "[[a|é", "&"]
)
def test_a_huge_article_of_unclosed_markup_keeps_its_links(build, unit):
    # A parser that looks ahead from each bracket would need minutes for this.
    kb = build(wikipedia(page("A", "[[B]] " + unit * 100_000), page("B")))
    assert kb.entity("A").outlinks == ["B"]


def test_a_real_dump_agrees_with_a_general_xml_parser(shared, tmp_path):
    dump = next((shared / "formats/dumps").glob("enwiki-latest-*"))
    kb = mtsp.kb.build(dump, tmp_path / "kb", threads=1)
    articles, redirects = {}, {}
    for element in ElementTree.fromstring(bz2.decompress(dump.read_bytes())).iterfind("{*}page"):
        title, redirect = element.findtext("{*}title"), element.find("{*}redirect")
        if redirect is not None:
            redirects[title] = redirect.get("title").replace(" ", "_")
        elif element.findtext("{*}ns") == "0":
            articles[title.replace(" ", "_")] = element.findtext("{*}revision/{*}text")

    assert list(kb) == sorted(articles) and len(kb) == 106
    resolved = {title: target for title, target in redirects.items() if target in articles}
    assert resolved and all(target in anchors(kb, title) for title, target in resolved.items())
    for id, text in articles.items():
        entry, text = kb.entity(id), re.sub(r"(?s)<!--.*?-->", "", text)
        categories = {name.strip() for name in re.findall(r"\[\[Category:([^|\]]+)", text)}
        assert categories <= set(entry.types)
        assert not re.search(r"[{}\[\]<>]|''|&\w+;", entry.description)
        assert entry.description or id.startswith("List_of")
    assert kb.entity("Alaska").websites == ["alaska.gov"]
    assert kb.entity("Alien").is_disambiguation and not kb.entity("Asia").is_disambiguation


@pytest.mark.parametrize(
    ("language", "title", "link", "anchor"),
    [
        ("en", "Café", "[[Caf%C3%A9|coffee house]]", "coffee house"),
        ("en", "Café", "[[cafe\u0301]]s", "cafés"),
        ("en", "100% Love", "[[100% Love|the film]]", "the film"),
        ("en", "Paris", "[[\u200fParis\u200e|capital]]", "capital"),
        ("en", "Paris", "[[Paris&lrm;#Life|capital]]é", "capital"),
        ("ka", "თბილისი", "[[თბილისი]]ში", "თბილისიში"),
        ("tr", "İzmir", "[[izmir|şehir]]de", "şehirde"),
        ("ru", "Лондон", "[[Лондон]]е.", "Лондоне"),
        ("de", "Haus", "[[Haus]]tür", "Haustür"),
        ("hi", "भारत", "[[भारत]]ीय", "भारतीय"),
        ("ja", "東京", "[[東京|首都]]です", "首都"),
    ],
)
def test_a_link_is_read_by_the_rules_of_its_wiki(build, language, title, link, anchor):
    pages = page(title), page("From", link), page("Moved", redirect=title)
    kb = build(wikipedia(*pages, language=language))
    id = title.replace(" ", "_")
    assert kb.entity("From").outlinks == [id]
    assert [hit.id for name in (anchor, "Moved") for hit in kb.lookup(name)] == [id, id]


@pytest.mark.parametrize("template", ["surname|Marn", "Given name", "Set index article"])
def test_a_page_of_a_name_gives_its_bearers_and_is_no_entity(build, template):
    listing = page("Marn (name)", f"'''Marn''' is a name.\n* [[Ilsa Marn]]\n{{{{{template}}}}}")
    kb = build(wikipedia(listing, page("Ilsa Marn")))
    assert kb.lookup("Marn")[0].id == "Ilsa_Marn" and kb.entity("Marn_(name)").is_disambiguation
