import gzip
import itertools
from pathlib import Path

import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.core import limits
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.errors import InputError, LimitError
from lucene_mles.rules.rule_set import Rule


def test_a_long_document_is_refused_everywhere(editable, tmp_path, monkeypatch):
    monkeypatch.setenv("MLES_MAX_DOCUMENT", "10")
    long = Document("long", "123456", ["a"], title="1234")
    for use in (editable.learn, editable.classify, lambda x: Categorizer.train(tmp_path / "m", x)):
        with pytest.raises(LimitError, match=r'"long".* 10 characters.*MLES_MAX_DOCUMENT'):
            use(long)
    editable.learn([Document("fits", "1234567890", ["a"])])


def test_endless_categories_are_refused_without_reading_on(editable, monkeypatch):
    monkeypatch.setenv("MLES_MAX_CATEGORIES", str(len(editable.commit.numbers) + 1))
    editable.add_category("last")
    endless = (Document(str(number), "text", [f"c{number}"]) for number in itertools.count())
    for use in (
        lambda: editable.learn(endless),
        lambda: editable.add_category("more"),
        lambda: editable.set_vocabulary(Vocabulary({id: Concept(id) for id in "ab"})),
    ):
        with pytest.raises(LimitError, match="MLES_MAX_CATEGORIES"):
            use()


def test_a_line_is_measured_after_decompression_and_not_read_to_its_end(
    editable, tmp_path, monkeypatch
):
    monkeypatch.setenv("MLES_MAX_LINE", "100000")
    file = tmp_path / "corpus.jsonl.gz"
    file.write_bytes(gzip.compress(b'{"contents": "' + b"a" * 20_000_000, 1)[:-100])  # No end.
    with pytest.raises(LimitError, match=r"corpus\.jsonl\.gz.*MLES_MAX_LINE"):
        editable.learn(file)


def test_a_large_rule_or_rules_file_is_refused(editable, tmp_path, monkeypatch):
    category, file = editable.commit.categories[0], tmp_path / "rules.toml"
    file.write_text(f'["{category}"]\nrelevant = ["wheat", "rye", "oats"]')
    monkeypatch.setenv("MLES_MAX_RULE_TERMS", "2")
    for rule in (Rule(relevant=("wheat", "rye", "oats")), Rule(include="wheat OR rye OR oats")):
        with pytest.raises(InputError, match="MLES_MAX_RULE_TERMS"):
            editable.set_rule(category, rule)
    monkeypatch.setenv("MLES_MAX_RULES_FILE", "10")
    with pytest.raises(LimitError, match="MLES_MAX_RULES_FILE"):
        editable.set_rules(file)


@pytest.mark.parametrize("setting", ["many", "-1", "1e6", "9" * 5000])
def test_a_limit_must_be_a_whole_number(setting, monkeypatch):
    monkeypatch.setenv("MLES_MAX_DOCUMENT", setting)
    with pytest.raises(InputError, match="MLES_MAX_DOCUMENT must be a whole number"):
        limits.DOCUMENT.check(1, "A text")


def test_every_limit_is_stated_with_its_default():
    page = (Path(__file__).parents[2] / "docs" / "editing.md").read_text("utf-8")
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            assert f"| `{limit.variable}` | {limit.default:,} " in page
