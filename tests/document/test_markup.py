from html import escape, unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mtsp
from mtsp.document.markup import from_html, from_markdown

MARKDOWN = """\
---
author: Front Matter
---
# Team *history*
**Marta** Kovac left [London](http://x.example "The Title"). She wrote
to AT&amp;T<sup>1</sup> about `Norvik`.[^a] ![Alt Text](a.png)

```python
Fenced = "Code"
```

    Indented Code

- [x] Tomas Vik
- omar\\_h

<!-- A
Comment -->
<script>
var Script
</script>

| Name | Town |
|------|------|
| Zoë  | Oslo |

---
Lena Park
---

[^a]: A note.
"""
HTML = """\
<!DOCTYPE html><html><head><title>The Title</title><style>p { Style: 1 }</style></head>
<body><h1>Team <em>history</em></h1>
<p class="a > b"><b>Marta</b> Kovac left <a href="x y">London</a>. She wrote
to AT&T<sup><a>[1]</a></sup> about <code>Nor&shy;vik</code>. <img alt="Alt Text">
<pre>Fenced <b>Code</b></pre><![if !supportLists]><![odd[ Section ]]>
<ul><li>Tomas&nbsp;Vik<li>omar_h</ul><!-- A <p>Comment -->
<script>var Script = "<p>"</script><div hidden><div>Hidden</div> Too</div>
<table><tr><th>Name<th>Town<tr><td>Zo&euml;<td>Oslo</table>
<hr><h2>Lena Park</h2>A note."""
SENTENCES = (
    "Team history | Marta Kovac left London . | She wrote to AT&T about Norvik . | Tomas Vik | "
    "omar_h | Name | Town | Zoë | Oslo | Lena Park | A note ."
)
FRAGMENTS = [
    *"<>&;#*_`[]()!-|\\/=\"' \n\r\t:$é🎉\ufeff",
    *["Ada", "<p>", "</p>", "<!--", "-->", "<![", "&amp;", "&#", "<script>", "\n\n", "```", "---"],
]


@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
@pytest.mark.parametrize(("parse", "source"), [(from_markdown, MARKDOWN), (from_html, HTML)])
def test_only_prose_has_tokens_and_offsets_count_in_the_source(parse, source, mark, ending):
    document = parse(saved := mark + source.replace("\n", ending))
    assert document.text == saved
    assert " | ".join(map(" ".join, document.sentences)) == SENTENCES
    for at, word in enumerate(document.words):
        written = unescape(document.span(at, at + 1).text)
        assert written.replace("\xad", "").replace("\\", "") == word


@pytest.mark.parametrize(
    "document",
    [
        from_markdown("[**Marta**](a 'b c') _O_'Vik won"),
        from_html("<b>Marta</b>&nbsp;O'<a href='b c'>V&#105;k</a> won"),
    ],
)
def test_a_name_is_free_of_the_markup_inside_its_mention(document, tmp_path):
    document.mentions = [document.span(0, 2)]
    mtsp.write(document, tmp_path / "a.jsonl")
    (again,) = mtsp.read(tmp_path / "a.jsonl")
    assert (again.markup, again.words, again.extra) == (document.markup, document.words, {})
    assert [entity.name for entity in again.entities] == ["Marta O'Vik"]


@given(st.lists(st.sampled_from(["Ada", "<", "&", "&amp;", '"', " ", "é", "🎉", "AT&T"])))
def test_escaped_text_reads_as_the_text(pieces):
    text = "x " + "".join(pieces)
    assert "".join(from_html(f"<p>{escape(text)}</p>").words) == text.replace(" ", "")


@settings(max_examples=700)
@given(st.sampled_from([from_markdown, from_html]), st.lists(st.sampled_from(FRAGMENTS)))
def test_broken_markup_still_gives_ordered_offsets(parse, pieces):
    document = parse("".join(pieces))
    starts, ends = document.word_starts, document.word_ends
    assert starts == sorted(starts) and ends == sorted(ends)
    for word, start, end in zip(document.words, starts, ends, strict=True):
        assert start < end <= len(document.text)
        assert word != "Ada" or document.text[start:end].lstrip("`").startswith("A")


def test_a_transcript_in_markup_has_its_speakers():
    markdown = from_markdown("**Ada:** I left.\n**Bo:** Did I?")
    html = from_html("<p><b>Ada</b>: I left.<br>Bo: Did I?")
    assert markdown.speakers == html.speakers == ["Ada", "Ada", "Bo", "Bo"]


def test_a_tag_that_markdown_only_talks_about_hides_no_later_paragraph():
    assert from_markdown("Use <script> here.\n\nAda left.").sentences[-1] == ["Ada", "left", "."]


def test_files_are_known_by_extension_or_doctype_and_one_without_prose_warns(tmp_path):
    files = {
        "a.MD": "# text = *Ada*",
        "b.htm": "<i>Bo</i>",
        "c": "<!doctype html><p>Al",
        "d.md": "    x",
    }
    for name, source in files.items():
        (tmp_path / name).write_text(source)
    with pytest.warns(mtsp.MtspWarning, match="d.md: holds only markup"):
        words = [document.words for document in mtsp.read(tmp_path)]
    assert words == [["text", "=", "Ada"], ["Bo"], ["Al"], []]
