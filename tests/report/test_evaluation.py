import json
from html.parser import HTMLParser

import polars as pl
import pytest
from pytest import approx

import mtsp
from annotated import marked
from mtsp import sample
from mtsp.document import Candidate
from mtsp.report import analysis, page


def linking():
    """One name for each way that a link can go."""
    gold = marked("so [Aa]//A [Bb]//B [Cc]//C [Dd]//D [Ee]//E [Ff]//F [Gg] Hh", tasks=["link"])
    guess = marked("so [Aa]//A [Bb]//X [Cc] [Dd] [Ee]//X Ff [Gg]//X [Hh]//X", tasks=["link"])
    for mention, ids in zip(guess.mentions, ["A", "X", "X", "D", "XE", "X", "X"], strict=True):
        mention.candidates = [Candidate(id, 0.5) for id in ids]
    return gold, guess


def test_each_link_error_has_one_cause():
    report = mtsp.evaluate(*linking(), kb=set("ACDEFX"))
    assert report.link_errors.select("text", "error", "cause").rows() == [
        ("Bb", "wrong", "not in the knowledge base"),
        ("Cc", "missed", "not among the candidates"),
        ("Dd", "missed", "wrongly NIL"),
        ("Ee", "wrong", "ranked wrong"),
        ("Ff", "missed", "mention not found"),
        ("Gg", "spurious", "should be NIL"),
        ("Hh", "spurious", "not a gold mention"),
    ]
    assert report.to_dict()["link"]["candidate_recall"] == approx(75)
    assert report.notes == []


def test_causes_that_cannot_be_known_are_not_claimed():
    gold, guess = linking()
    for mention in guess.mentions:
        mention.candidates = None
    report = mtsp.evaluate(gold, guess)
    assert report.link_errors["cause"][:4].to_list() == [
        "other entity",
        "wrongly NIL",
        "wrongly NIL",
        "other entity",
    ]
    assert "link.candidate_recall" not in report.measures
    assert "--kb" in str(report) and "no candidates" in str(report)


GOLD = "So [Ada]0/person saw [a dog]1/animal . [She]0/person ran . . [It]1/animal bit [Bo]2/person"
GUESS = "So [Ada]0/person saw [a dog]1/person . [She]1/person [ran]3 . . [It]2/animal bit Bo"


@pytest.fixture
def report():
    return mtsp.evaluate(*(marked(m, tasks=["coref", "type"]) for m in (GOLD, GUESS)))


def test_the_mention_frame_tells_what_happened_to_each_mention(report):
    columns = "text", "status", "kind", "distance", "coref_error", "antecedent_predicted"
    assert report.mentions.select(columns).rows() == [
        ("Ada", "found", "name", None, None, None),
        ("a dog", "found", "nominal", None, None, None),
        ("She", "found", "pronoun", 1, "wrong antecedent", "a dog"),
        ("ran", "spurious", "nominal", None, None, None),
        ("It", "found", "pronoun", 3, "wrongly new", None),
        ("Bo", "missed", "name", None, None, None),
    ]


def test_the_breakdown_groups_gold_mentions(report):
    columns = "by", "group", "mentions", "coref.accuracy"
    assert report.breakdown.select(columns).rows() == [
        ("kind", "name", 2, 50),
        ("kind", "nominal", 1, 100),
        ("kind", "pronoun", 2, 0),
        ("distance", "first mention", 3, approx(200 / 3)),
        ("distance", "1", 1, 0),
        ("distance", "3–5", 1, 0),
        ("cluster size", "1", 1, 0),
        ("cluster size", "2", 4, 50),
    ]


def test_the_confusion_matrix_counts_every_gold_mention(report):
    assert report.confusion.drop("task").rows() == [
        ("animal", "animal", 1),
        ("animal", "person", 1),
        ("person", "person", 2),
        ("person", None, 1),
    ]


def spoiled(path):
    for document in mtsp.read(path):
        for mention in document.mentions[::3]:
            mention.cluster, mention.type, mention.link = 0, "person", None
        del document.mentions[1]
        yield document


def test_the_frames_agree_with_the_scores():
    report = mtsp.evaluate(sample.TRAIN, spoiled(sample.TRAIN))
    for task in ("coref", "type", "link"):
        assert 100 * report.mentions[f"{task}_right"].mean() == approx(report[f"{task}.accuracy"])
    assert dict(report.summary.rows()) == report.measures

    gold, guess = (
        [d for d in side if d.extra["genre"] == "news"]
        for side in (mtsp.read(sample.TRAIN), spoiled(sample.TRAIN))
    )
    news = report.genres.filter(genre="news")
    assert news["coref.conll"].item() == approx(mtsp.evaluate(gold, guess)["coref.conll"])
    assert report.documents["link.f1"][0] == approx(mtsp.evaluate(gold[0], guess[0])["link.f1"])


def test_having_no_links_is_not_scored_as_getting_them_wrong():
    def corpus(*markups):
        return [marked(m, id=str(n), extra={"genre": str(n)}) for n, m in enumerate(markups)]

    gold = corpus("[a]0/x [b]0/x", "[a]0/x/A [b]0/x/A", "[a]0/x [b]0/x")
    guess = corpus("[a]0/x [b]0/x", "[a]0/x/A [b]0/x/B", "[a]0/x/A [b]0/x/A")
    report = mtsp.evaluate(gold, guess)
    for frame in (report.documents, report.genres):
        assert frame["link.f1"].to_list() == [None, 50, 0]
    assert analysis.worst_first(report.scores) == [2, 1, 0]


def test_a_written_report_reads_back(report, tmp_path):
    for _ in range(2):
        report.write(tmp_path / "report")
    for name in ("summary", "documents", "mentions", "genres", "breakdown", "link_errors"):
        assert pl.read_parquet(tmp_path / "report" / f"{name}.parquet").equals(
            getattr(report, name)
        )
    description = json.loads((tmp_path / "report" / "report.json").read_text())
    assert (description["version"], description["scores"]) == (1, report.to_dict())


def test_a_failed_write_leaves_the_earlier_report(report, tmp_path, monkeypatch):
    report.write(tmp_path / "report")
    before = {file: file.read_bytes() for file in tmp_path.glob("*/*")}

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(page, "render", full)
    with pytest.raises(mtsp.MtspError, match="No space"):
        mtsp.evaluate(*linking()).write(tmp_path / "report")
    assert {file: file.read_bytes() for file in tmp_path.glob("*/*")} == before


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.addresses = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)
        self.addresses += [value for name, value in attributes if name == "href"]

    def handle_endtag(self, tag):
        self.text += " " * (tag == "td")

    def handle_data(self, data):
        self.text += data


def test_text_from_documents_stays_text_in_the_page():
    markup = '"><img src=x onerror=alert(1)>{{7*7}}'
    gold = marked("[<script>]0 [<i>]0", id=markup, extra={"genre": markup})
    guess = marked("[<script>]0 [<i>]1", id=markup)
    for mention in gold.mentions:
        mention.type = mention.link = markup
    shown = Page(page.render(mtsp.evaluate(gold, guess)))
    assert not shown.tags & {"img", "script", "i", "link"}
    assert not shown.attributes & {"src", "onerror"}
    assert shown.addresses == ["documents.html"]
    assert markup in shown.text and "<script>" in shown.text


def test_the_page_shows_each_tasks_errors_with_their_text(report):
    def sections(report):
        parts = [Page(part).text.split() for part in page.render(report).split("<h2>")]
        return {words[0]: " ".join(words) for words in parts if words[1] == "errors"}

    shown = sections(report)
    assert list(shown) == ["Coreference", "Type", "Mention"]
    assert "Wrong antecedent: 1" in shown["Coreference"] and "Ada a dog" in shown["Coreference"]
    assert "Wrong: 1" in shown["Type"] and "animal person" in shown["Type"]
    assert "Missed: 1" in shown["Mention"] and "Spurious: 1" in shown["Mention"]
    assert "Ee Ff Gg Hh E X ranked wrong" in sections(mtsp.evaluate(*linking()))["Link"]


@pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
def test_the_worst_documents_are_shown_beside_their_gold_even_if_respelt(tmp_path):
    gold = [marked("[Ada]0 ran", id="good"), marked("we ( saw [Bo]0 and [him]0", id="bad")]
    guess = [gold[0], marked("we -LRB- saw [Bo]0 and [him]1", id="bad")]
    mtsp.evaluate(gold, guess).write(tmp_path / "report")
    text = Page((tmp_path / "report" / "documents.html").read_text("utf-8")).text
    assert text.index("antecedent missed: 1") < text.index("No differences")
    assert "not in gold:" not in text


def test_a_task_name_cannot_steer_the_terminal():
    gold = marked("[a]", tasks=["\x1b[2Jmood"])
    assert "\x1b" not in str(mtsp.evaluate(gold, gold))


@pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
@pytest.mark.parametrize("gold_tasks", [[], ["coref"], ["type"], ["link"], ["coref", "link"]])
@pytest.mark.parametrize("guess", ["a b", "[a] b", "[a]0/x/A [b]0"])
def test_any_choice_of_tasks_gives_a_report(gold_tasks, guess, tmp_path):
    gold = [marked("[a]0/x/A b", tasks=gold_tasks), marked("", id="empty", tasks=[])]
    predicted = [marked(guess, tasks=gold_tasks if "0" in guess else []), gold[1]]
    report = mtsp.evaluate(gold, predicted)
    report.write(tmp_path / "report")
    assert report["mentions.recall"] == (100 if "[" in guess else 0)
    assert "Mention F1" in str(report)


def test_a_task_that_was_not_predicted_is_pointed_out():
    with pytest.warns(mtsp.MtspWarning, match="no values for link"):
        mtsp.evaluate(marked(GOLD), marked(GUESS, tasks=["coref", "type"]))


def test_a_baseline_is_compared_in_each_headline_measure():
    report = mtsp.evaluate(sample.TRAIN, sample.TRAIN, baseline=spoiled(sample.TRAIN))
    leads = report.to_dict()["baseline"]
    assert list(leads) == ["coref.conll", "type.accuracy", "link.f1", "mean"]
    assert all(lead["low"] > 0 and lead["p_value"] < 0.01 for lead in leads.values())
