import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mtsp
from bracketed import annotated
from mtsp.document import html_view
from mtsp.document.markup import from_html
from mtsp.document.text import from_text, from_turns

STORY = (
    "[Ada|1:person:Ada_Lovelace] left [London|2:place]. [She|1:person:Ada_Lovelace] sold "
    "[[her|1:person:Ada_Lovelace] house|3:place], and [it|3:place] stood empty."
)


class Parsed(HTMLParser):
    """The text of a page's paragraphs, and of each mention over all its pieces."""

    def __init__(self, source):
        super().__init__()
        self.text, self.mentions, self._open, self._inside = "", {}, [], False
        self.feed(source[source.index("<article") : source.index("</article>")])
        assert not self._open

    def handle_starttag(self, tag, attrs):
        self._inside |= tag == "p"
        if tag == "span":
            self._open.append(int(dict(attrs)["data-m"]))

    def handle_endtag(self, tag):
        self._inside &= tag != "p"
        if tag == "span":
            self._open.pop()

    def handle_data(self, data):
        if self._inside:
            self.text += data
            for index in self._open:
                self.mentions[index] = self.mentions.get(index, "") + data


def squeezed(text):
    return "".join(text.split())


def differences(predicted, gold):
    found = re.search('class="differences">(.*?)</p>', predicted.to_html(gold))[1]
    return {sort: int(count) for sort, count in re.findall(r"<span>(.*?): (\d+)", found)}


@given(st.data())
def test_nested_and_crossing_mentions_cover_exactly_their_text(data):
    words = st.sampled_from(["Ada", "<b>", "&amp;", '"', "🎉", ".", "\n\n", "東"])
    document = from_text("x " + " ".join(data.draw(st.lists(words, max_size=15))))
    tokens = st.integers(0, len(document.words) - 1)
    spans = {(min(pair), max(pair) + 1) for pair in data.draw(st.lists(st.tuples(tokens, tokens)))}
    document.mentions = [document.span(*s) for s in sorted(spans, key=lambda s: (s[0], -s[1]))]
    for mention in document.mentions:
        mention.cluster = data.draw(st.sampled_from([None, 0, 1]))
    parsed = Parsed(document.to_html())
    assert squeezed(parsed.text) == squeezed(document.text)
    assert [squeezed(parsed.mentions[at]) for at in range(len(spans))] == [
        squeezed(mention.text) for mention in document.mentions
    ]


def test_mentions_too_deep_to_draw_are_counted():
    document = from_text("word " * 100)
    document.mentions = [document.span(at, 100) for at in range(100)]
    assert "Nested too deeply to draw: 60 mentions" in document.to_html()


def test_nothing_to_show_is_still_a_page():
    assert "0 mentions" in from_text("").to_html()
    assert "No documents" in html_view.page([])


def test_a_speaker_is_named_at_each_turn():
    source = from_turns([("Ada", "Hello. It is me."), ("Bo", "Hi."), ("Ada", "Bye.")]).to_html()
    assert re.findall(r"<h3[^>]*>(.*?)</h3>", source) == ["Ada", "Bo", "Ada"]


def test_a_web_page_is_shown_as_its_prose():
    document = from_html("<script>x = 1</script><h1>News</h1><p>A<b>da</b> &amp; <a href=y>Bo</a>.")
    document.mentions = [document.span(1, 4)]
    parsed = Parsed(document.to_html())
    assert (parsed.text, parsed.mentions) == ("NewsAda & Bo.", {0: "Ada & Bo"})


def test_each_sort_of_difference_from_gold_is_counted():
    gold = annotated("[Ada|1:person:Q1] met [Bo|2:person] in [May|3]. [She|1] and [he|2] ran.")
    predicted = annotated("[Ada|1:place:Q2] [met|4] [Bo|2:person] in May. [She|2] and [he|5] ran.")
    assert differences(predicted, gold) == {
        "wrong type": 1,
        "wrong link": 1,
        "not in gold": 1,
        "wrong antecedent": 1,
        "antecedent missed": 1,
        "not found": 1,
    }


def test_gold_may_differ_in_white_space_and_in_its_tasks():
    gold = annotated("\n[Ada|7] left .  [She|7] wrote .")
    before = [(m.start_char, m.end_char) for m in gold.mentions]
    assert differences(annotated("[Ada|1:person:Q1] left. [She|1] wrote."), gold) == {}
    assert [(m.start_char, m.end_char) for m in gold.mentions] == before


def test_gold_is_paired_by_id_and_else_by_position():
    first, second = annotated("[Ada|1] ran.", id="a"), annotated("[Bo|1] sat.", id="b")
    assert html_view.page([first, second], [second, first]).count("No differences") == 2
    assert html_view.page([first, second], [second]).count("No differences") == 1
    assert "No differences" in first.to_html(annotated("[Ada|1] ran.", id="other"))


def test_the_wrong_gold_and_things_that_are_no_documents_are_refused():
    document = annotated("[Ada|1] ran.")
    with pytest.raises(mtsp.MtspError, match=r"'ran\.' where its gold document has 'sat\.'"):
        document.to_html(annotated("[Ada|1] sat."))
    with pytest.raises(mtsp.MtspError, match="same ids"):
        html_view.page([document], [])
    with pytest.raises(mtsp.MtspError, match="not str"):
        html_view.page(["Ada ran."])


def test_a_notebook_gets_only_the_start_of_a_book():
    source = annotated("[Ada|1] ran. " * 3000)._repr_html_()
    assert "The first 5,000 of 9,000 tokens" in source
    assert "1,667 mentions" in source


def texts(tab, selector):
    return tab.locator(selector).all_text_contents()


def style(element, name):
    return element.evaluate("(node, name) => getComputedStyle(node)[name]", name)


def test_a_chain_shares_a_colour_without_a_script(show):
    tab = show(annotated(STORY).to_html(), java_script_enabled=False)
    ada, london, she, house, her, it = (
        style(m, "backgroundColor") for m in tab.locator(".m").all()
    )
    assert ada == she == her != house == it != london != ada
    assert texts(tab, "aside > ul b") == ["Ada", "her house", "London"]
    assert texts(tab, "aside small")[0] == "person Ada_Lovelace"


def test_a_click_follows_the_innermost_mentions_chain_and_a_second_lets_go(show):
    tab = show(annotated(STORY).to_html())
    tab.get_by_text("her", exact=True).click()
    assert texts(tab, ".on") == ["Ada", "She", "her"]
    assert texts(tab, "[aria-pressed=true] b") == ["Ada"]
    tab.get_by_label("Previous mention").click()
    assert texts(tab, ".current") == ["She"]
    tab.locator(".current").click()
    assert texts(tab, ".on") == []


def test_the_keyboard_alone_follows_chains(show):
    tab = show(annotated(STORY).to_html())
    for key, current in [
        ("Tab", []),
        ("Tab", []),
        ("Enter", ["Ada"]),
        ("ArrowRight", ["She"]),
        ("j", ["her house"]),
        ("ArrowLeft", ["it"]),
        ("k", ["Ada"]),
        ("Escape", []),
    ]:
        tab.keyboard.press(key)
        assert texts(tab, ".current") == current, key


def test_hovering_shows_the_confidences(show):
    document = annotated(STORY)
    document.mentions[2].confidence = {"type": 0.5, "coref": 0.914}
    tab = show(document.to_html())
    tab.get_by_text("She", exact=True).hover()
    assert texts(tab, "output") == ["Ada · person · Ada_Lovelace\nConfidence: coref 91%, type 50%"]


def test_a_chain_stays_in_its_document_and_lights_up_its_gold_partner(show):
    gold = annotated("[Ada|5] said [she|5] knew [her|5].")
    predicted = annotated("[Ada|1] said [she|1] knew [her|2].")
    tab = show(html_view.page([annotated(STORY, id="first"), predicted], [gold]))
    tab.locator("nav a").last.click()
    tab.locator("#d2 .m").first.click()
    assert texts(tab, ".on") == ["Ada", "she", "Ada", "she", "her"]
    assert texts(tab, ".wrong") == ["her"]


def test_text_ids_types_and_links_stay_text(show):
    odd = '"><img src=x onerror=alert(1)></title></script>{{ 7*7 }}'
    document = from_text(f"<script>alert(1)</script> {odd} & she left.", id=odd)
    document.speakers = [odd] * len(document.sentence_starts)
    document.mentions = [document.span(0, 12), document.span(1, 2)]
    for mention in document.mentions:
        mention.cluster, mention.type, mention.link = 0, odd, "javascript:alert(1)"
        mention.labels[odd], mention.confidence[odd] = odd, 0.5
    tab = show(html_view.page([document, document], [document, document]))
    tab.locator("aside button").first.click()
    assert texts(tab, "article p") == [document.text] * 4
    assert texts(tab, "h1, h3") == [odd] * 4
    assert texts(tab, "aside code")[0] == "javascript:alert(1)"
    assert [a.get_attribute("href") for a in tab.locator("[href]").all()] == ["#d1", "#d2"]
    assert (tab.locator("img").count(), tab.locator("script").count()) == (0, 1)


def test_views_in_a_notebook_ignore_its_theme_and_each_other(show):
    one = annotated(STORY)._repr_html_()
    theme = "<style>span, p, .m { color: white !important; display: none }</style>"
    tab = show(f"<!doctype html><meta charset=utf-8>{theme}{one}{one}")
    first, second = tab.frames[1:]
    first.get_by_text("She", exact=True).click()
    assert (texts(first, ".on"), texts(second, ".on")) == (["Ada", "She", "her"], [])
    assert style(second.locator(".m").first, "color") != "rgb(255, 255, 255)"
    assert second.evaluate("document.documentElement.scrollHeight <= innerHeight")
    assert tab.locator("iframe").first.bounding_box()["height"] < 400


def test_a_chain_is_followed_to_the_far_end_of_a_long_text(show):
    from playwright.sync_api import expect

    document = annotated(
        "[Ada|1] left. " + "Rain fell all day on [the town|2]. " * 3000 + "[She|1] sat."
    )
    tab = show(document.to_html(), viewport={"width": 500, "height": 700})
    tab.get_by_text("Ada", exact=True).first.click()
    tab.keyboard.press("ArrowRight")
    expect(tab.get_by_text("She", exact=True)).to_be_in_viewport()
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def marked(tab):
    """The mentions that a reader sees as such."""
    mentions = tab.locator(".m").all()
    return [m.text_content() for m in mentions if style(m, "borderBottomStyle") != "none"]


def listed(tab):
    return texts(tab, "aside b:visible")


def test_what_has_no_name_and_does_not_recur_is_a_click_away(show):
    tab = show(annotated("We met [Ada|1] on [a train|2] with [a dog|3]. [It|3] ran.").to_html())
    assert (marked(tab), listed(tab)) == (["Ada", "a dog", "It"], ["a dog", "Ada"])
    tab.get_by_text("1 without a name").click()
    tab.locator("section.all").wait_for()
    assert (marked(tab), listed(tab)[-1]) == (["Ada", "a train", "a dog", "It"], "a train")


def test_filters_by_type_and_confidence_hold_for_text_list_and_steps(show):
    document = annotated(STORY)
    document.mentions[1].confidence = {"mention": 0.9, "type": 0.3}
    document.mentions[2].confidence = {"coref": 0.55}
    tab = show(document.to_html())
    tab.get_by_label("Type").select_option("place")
    assert (marked(tab), listed(tab)) == (["London", "her house", "it"], ["her house", "London"])
    tab.get_by_label("Type").select_option("")
    tab.get_by_label("Confidence").fill("60")
    assert (marked(tab), listed(tab)) == (["Ada", "her house", "her", "it"], ["Ada", "her house"])
    tab.locator("aside button").first.click()
    tab.keyboard.press("ArrowRight")
    assert (texts(tab, ".current"), texts(tab, "aside em")[0]) == (["her"], "×2")


def test_a_chart_shows_where_an_entity_occurs_and_leads_there(show):
    from playwright.sync_api import expect

    rain = "Rain fell all day. " * 300
    tab = show(annotated(f"{rain}We met [Ada|1]. {rain}{rain}[She|1] sat.").to_html())
    chart, bars = (tab.locator(f"aside {name}").bounding_box() for name in ("svg", "path"))
    assert (bars["x"] - chart["x"]) / chart["width"] == pytest.approx(1 / 3, abs=0.02)
    assert bars["width"] / chart["width"] == pytest.approx(2 / 3, abs=0.02)
    tab.locator("aside svg").click(position={"x": 0.9 * chart["width"], "y": 5})
    assert texts(tab, ".current") == ["She"]
    expect(tab.locator(".current")).to_be_in_viewport()


def test_beside_gold_a_wrong_mention_is_red_however_minor(show):
    predicted, gold = (annotated(f"We saw [a dog|1:{type}].") for type in ("place", "animal"))
    wrong = show(predicted.to_html(gold)).locator(".wrong")
    assert style(wrong, "borderBottom") == "2px solid rgb(196, 38, 29)"
