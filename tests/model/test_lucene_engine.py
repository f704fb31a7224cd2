from contextlib import closing
from dataclasses import replace

import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.core import ragged
from lucene_mles.core.options import LUCENE_METHODS
from lucene_mles.lucene.index.layout import latest_commit
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.lucene.index.writer import CommitWriter
from lucene_mles.model import postings, records

pytestmark = pytest.mark.parametrize("method", LUCENE_METHODS)
TEXT = "Storms delay the wheat harvest and a grain ship, say puzzled farmers"


def scores(model, method, engine="lucene"):
    return model.raw_scores(TEXT, method=method, engine=engine)


def overwrite(path, records, documents=()):
    with closing(CommitReader(path)) as reader, closing(CommitWriter(path, wait=0)) as writer:
        writer.prepare(records, documents, reader.versions)
        writer.commit()


def test_the_engines_agree_after_every_kind_of_edit(editable, news, method):
    for edit in (
        lambda: editable.learn([Document("a", "Wheat ships, wheat ports", ["farming", "new"])]),
        lambda: editable.learn([Document("a", "A puzzled harvest"), Document("b", "", ["new"])]),
        lambda: editable.forget([news[0].id]),
        lambda: editable.merge_categories("shipping", "farming"),
        lambda: editable.remove_category("weather"),
    ):
        edit()
        assert scores(editable, method) == pytest.approx(
            scores(editable, method, "compiled"), abs=1e-4
        )
    assert editable.check()


def test_it_needs_no_packed_counts(editable, method):
    expected, model = scores(editable, method, "compiled"), editable.commit

    def emptied(rows):
        return ragged.padded(ragged.span(rows, 0, 0), rows.size)

    hollow = replace(
        model,
        examples=replace(model.examples, counts=emptied(model.examples.counts)),
        statistics=replace(
            model.statistics, meta_documents=emptied(model.statistics.meta_documents)
        ),
    )
    overwrite(editable.path, records.changed_records(None, hollow))
    with Categorizer.open(editable.path) as opened:
        assert opened.classify(TEXT, method=method, top=1) == []
        assert scores(opened, method) == pytest.approx(expected, abs=1e-4)
        assert opened.classify(TEXT, method=method, top=1, engine="lucene")


def test_changing_the_postings_changes_its_answers(editable, method):
    compiled, before = scores(editable, method, "compiled"), scores(editable, method)
    documents = {each.id: each for each in postings.changed_documents(None, editable.commit)}
    swapped = [
        documents[one]._replace(postings=documents[other].postings)
        for one, other in (("farming", "football"), ("football", "farming"))
    ]
    overwrite(editable.path, records.changed_records(editable.commit, editable.commit), swapped)
    assert scores(editable, method, "compiled") == compiled
    after = scores(editable, method)
    assert before["farming"] > before["football"]
    assert after["farming"] < after["football"]


def test_it_outlives_a_touched_commit_file(editable, method):
    before = scores(editable, method)
    latest_commit(editable.path).touch()
    assert scores(editable, method) == before
