import re
from html.parser import HTMLParser

import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.cli.demo import SAMPLE
from lucene_mles.core.options import METHODS
from lucene_mles.evaluation.report import page, require_writable, write_report
from lucene_mles.evaluation.report.mistakes import Confusion, Mistakes
from lucene_mles.evaluation.report.passages import GAP, Piece, passages
from lucene_mles.model.explanation import Word
from lucene_mles.rules.findings import Finding

MARKUP = '"></title><script>x()</script><img src=x onerror=x()>{{7*7}}'
TEXTS = {"grain": "wheat barley harvest", "oil": "crude barrel refinery", MARKUP: "violin cello"}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.attributes, self.text = path.read_text("utf-8"), [], [], ""
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    documents = [
        Document(f"{label}{number}", text, [label])
        for label, text in TEXTS.items()
        for number in range(6)
    ]
    with Categorizer.train(tmp_path_factory.mktemp("report") / "model", documents) as trained:
        yield trained


@pytest.fixture
def report(model, tmp_path):
    def write(documents, title=""):
        write_report(tmp_path / "report.html", [model.evaluate(documents)], title)
        return Page(tmp_path / "report.html")

    return write


def test_the_command_compares_all_methods_on_one_page(mles, news_model, news, tmp_path):
    path = tmp_path / "report.html"
    done = mles("eval", news_model.path, SAMPLE / "news.tsv", "--method", "all", "--report", path)
    written = Page(path)
    assert done.code == 0
    assert written.tags.count("polyline") == 3 * len(METHODS)
    for method in METHODS:
        assert f"F1 {method}" in written.text
        assert f"{news_model.evaluate(news, method=method).measures.micro.f1:.3f}" in written.text


def test_markup_stays_text_and_nothing_is_loaded(report):
    document = Document(MARKUP, f"violin cello {MARKUP} \ud800", ["grain", f"new{MARKUP}"])
    written = report([document], MARKUP)
    assert f"document {MARKUP}" in written.text
    assert f"violin cello {MARKUP}" in written.text
    assert (written.tags.count("script"), written.tags.count("img")) == (1, 0)
    assert not [name for name, _ in written.attributes if name == "src" or name.startswith("on")]
    assert all(value[0] == "#" for name, value in written.attributes if name == "href")
    assert not re.search(r"url\(|@import|https?:", written.source)


def test_errors_come_with_their_evidence_and_their_confusions(model):
    documents = [Document(str(number), TEXTS["oil"], ["grain"]) for number in range(3)]
    documents += [Document("right", TEXTS["grain"], ["grain"]), Document("new", "?", ["opera"])]
    mistakes = Mistakes(model.evaluate(documents))
    assert mistakes.confusions() == [
        Confusion("grain", "oil", 3, 0.75, [(id, TEXTS["oil"]) for id in "012"])
    ]
    wrong, missed = mistakes.false_positives(), mistakes.false_negatives()
    assert [(each.id, each.explanation.id) for each in wrong] == [("0", "oil"), ("1", "oil")]
    assert [(each.id, each.explanation.id) for each in missed] == [("0", "grain"), ("1", "grain")]
    assert [text for text, mark in wrong[0].pieces if "for" in mark and text != " "] == TEXTS[
        "oil"
    ].split()


def test_evidence_deep_in_a_book_is_shown_on_a_small_page(report):
    book = "and then it " * 20_000 + TEXTS["oil"] + " and then it" * 20_000
    written = report([Document("book", book, ["grain"])])
    assert re.search(r'<mark class="for[a-z ]*">refinery</mark>', written.source)
    assert len(written.source) < 30_000


def test_a_rule_outranks_a_word_and_gaps_stay_outside_marks():
    text = "oil " + "x" * 2000 + " gas " + "y" * 2000
    words = [Word("oil", "oil", 1, [(0, 3)]), Word("gas", "ga", -0.2, [(2005, 2008)])]
    pieces = passages(text, words, [Finding("relevant", "oil", "boost", [(0, 3)])])
    assert [each for each in pieces if each.mark] == [Piece("oil", "rule"), Piece("gas", "against")]
    assert "".join(each.text for each in pieces).count(GAP) == 2


def test_a_long_category_table_is_cut_and_says_so(report, monkeypatch):
    monkeypatch.setattr(page, "CATEGORIES_SHOWN", 2)
    written = report([Document(label, text, [label]) for label, text in TEXTS.items()])
    assert "The 2 largest of the 3" in written.text
    assert len([name for name, _ in written.attributes if name == "title"]) == 2


def test_a_text_with_no_hits_still_gets_a_report(report):
    assert "the model knows no word of the text" in report([Document("1", "", ["oil"])]).text


def test_an_unwritable_path_is_reported_before_the_model_is_opened(mles, tmp_path):
    done = mles("eval", tmp_path / "no-model", "no-corpus", "--report", tmp_path / "no" / "r.html")
    assert done.code == 1
    assert "r.html: the report cannot be written" in done.err


def test_checking_a_path_changes_nothing(tmp_path):
    (tmp_path / "old.html").touch()
    for name in ("old.html", "new.html"):
        require_writable(tmp_path / name)
    assert [each.read_text() for each in tmp_path.iterdir()] == [""]
