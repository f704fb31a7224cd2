import json

import pytest

from lucene_mles import Rule
from lucene_mles.adapters.lucene.comparing import compare_on_index
from tests.adapters.lucene.indexes import build, records


def test_an_index_is_compared_as_its_corpus_is(plain, news, news_model, editable, mles):
    editable.set_rule("farming", Rule(negative=("wheat",)))
    found, expected = (
        compare_on_index(news_model, editable, plain),
        news_model.compare(editable, news),
    )
    assert expected.changed
    assert {each.id for each in found.changed} == {each.id for each in expected.changed}
    assert (found.f1_before, found.f1_after) == pytest.approx(
        (expected.f1_before, expected.f1_after)
    )
    shown = mles("diff", news_model.path, editable.path, "--index", plain, "--json").out
    assert [json.loads(line)["id"] for line in shown.splitlines()] == [e.id for e in found.changed]


def test_term_vectors_will_do(news, news_model, editable, tmp_path):
    index = build(tmp_path / "index", records(news), "-storeDocvectors")
    editable.remove_category("farming")
    found = compare_on_index(news_model, editable, index)
    assert (found.documents, found.f1_before, found.categories[0].id) == (
        len(news),
        None,
        "farming",
    )
