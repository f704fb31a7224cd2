import json
from dataclasses import replace

import pytest

from lucene_mles import Categorizer, Document, MlesError
from tests.model.corpora import generated

CLEAN = list(generated(800, 60, 1))
SINGLE = [at for at, each in enumerate(CLEAN) if each.labels in (["c0"], ["c1"])][:15]
WRONG = {CLEAN[at].id: CLEAN[at].labels for at in SINGLE}


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    """Ten labels are swapped, and five left out."""
    documents = list(CLEAN)
    for place, at in enumerate(SINGLE):
        documents[at] = replace(CLEAN[at], labels=[f"c{place + 2}"] * (place < 10))
    with Categorizer.train(
        tmp_path_factory.mktemp("audit") / "m", documents, no_label="nowhere"
    ) as model:
        yield model


def test_changed_and_missing_labels_come_first_with_the_likely_ones(noisy):
    suspects = noisy.audit(25)
    found = [each for each in suspects if each.id in WRONG]
    assert len(found) >= 12
    assert sum(each.id in WRONG for each in suspects[:8]) >= 7
    assert all(each.likely == WRONG[each.id] != each.labels for each in found)
    assert [each.score for each in suspects] == sorted((e.score for e in suspects), reverse=True)


def test_of_copies_with_other_labels_the_odd_one_is_named(editable, news):
    original = next(each for each in news if len(each.labels) == 1)
    other = next(each.labels for each in news if each.labels and each.labels != original.labels)
    editable.learn([replace(original, id="twin"), replace(original, id="odd", labels=other)])
    editable.refit()
    suspects = {each.id: each for each in editable.audit(100)}
    assert {copy.id for copy in suspects["odd"].copies} == {original.id, "twin"}
    assert "twin" not in suspects or suspects["twin"].score < suspects["odd"].score


def test_copies_are_found_even_where_nothing_could_be_cross_validated(tmp_path):
    documents = [Document("1", "lost my card", ["a"]), Document("2", "Lost my card!", ["b"])]
    with Categorizer.train(tmp_path / "m", documents) as model:
        (suspect,) = model.audit()
        assert suspect.likely == suspect.copies[0].labels != suspect.labels
        model.unlearn("2")
        with pytest.raises(MlesError, match="no out-of-fold scores"):
            model.audit()


def test_the_command_lists_suspects_and_its_sheet_mends_only_what_is_ticked(
    editable, news, mles, tmp_path
):
    editable.learn([replace(news[0], labels=news[-1].labels)])
    first = editable.audit(1)[0]
    assert json.loads(mles("audit", editable.path, "--count", 1, "--json").out)["id"] == first.id
    assert first.id in mles("audit", editable.path).out
    mles("audit", editable.path, "--output", sheet := tmp_path / "audit.csv")
    sheet.write_text(
        sheet.read_text("utf-8").replace(f"\n{first.id},,", f"\n{first.id},x,"), "utf-8"
    )
    assert editable.learn(sheet).replaced == [first.id]
    assert editable.commit.document(editable.commit.examples.slots[first.id]).labels == sorted(
        first.likely
    )
