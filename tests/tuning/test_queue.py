import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles import Categorizer, Document, MlesError
from lucene_mles.core.ragged import Rows
from lucene_mles.readers.labels import LabelCells
from lucene_mles.readers.review_sheets import CHECKED, label_cell
from lucene_mles.tuning import queue, variety
from tests.model.corpora import generated

POOL = [
    "=1+1 wheat harvest",
    "@SUM(A1) oil prices",
    'the "bank", it said;\nrates rise',
    "  quokka ",
]


def edit(sheet, change):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    change(rows)
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(rows)


def test_doubt_variety_and_need_each_decide_between_otherwise_equal_texts():
    def chosen(terms, doubts=(1, 1, 1), sizes=(0, 0, 0), known=()):
        pool, examples = (
            Rows.of([(np.int32([at]), np.float32([1])) for at in each], np.float32)
            for each in (terms, known)
        )
        return variety.choose(
            pool, examples, np.array(doubts, float), np.arange(3), np.array(sizes), 5
        )

    assert chosen([0, 1, 2], doubts=(0.1, 0.9, 0.5)) == [1, 2, 0]
    assert chosen([0, 1, 2], sizes=(9, 5, 0)) == [2, 1, 0]
    assert chosen([0, 0, 1]) == [0, 2, 1]
    assert chosen([0, 1, 2], known=[0]) == [1, 2, 0]


def test_the_queue_finds_the_categories_that_a_model_lacks(tmp_path):
    common = {f"c{at}" for at in range(8)}
    known = [each for each in generated(500, 40, 1) if common.issuperset(each.labels)]
    pool = {each.id: each for each in generated(600, 40, 2)}
    with Categorizer.train(tmp_path / "m", known) as model:
        asked = [pool[each.id] for each in model.queue(pool.values(), 40)]
    assert np.mean([not common.issuperset(each.labels) for each in pool.values()]) < 0.6
    assert np.mean([not common.issuperset(each.labels) for each in asked]) > 0.8


def test_examples_repeats_and_blanks_are_left_out_and_no_id_replaces_an_example(news_model, news):
    pool = [
        *news,
        "",
        " \n",
        "wheat",
        "wheat ",
        Document(news[0].id, "oil"),
        *(Document("same", t) for t in "ab"),
    ]
    questions = news_model.queue(pool)
    assert sorted(each.contents for each in questions) == ["a", "b", "oil", "wheat"]
    assert len({each.id for each in questions} - {each.id for each in news}) == 4
    assert news_model.queue(news) == []


def test_a_large_pool_is_sampled_alike_in_any_order(news_model, monkeypatch):
    monkeypatch.setattr(queue, "MOST_KEPT", 50)
    pool = [f"wheat oil w{at} w{at % 97}" for at in range(9000)]
    forward, backward = (news_model.queue(iter(each), 100) for each in (pool, pool[::-1]))
    assert len(forward) == 50
    assert [each.id for each in forward] == [each.id for each in backward]


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.tsv", "sheet.xlsx"])
def test_a_sheet_that_nobody_checked_teaches_nothing(editable, tmp_path, name):
    editable.write_sheet(tmp_path / name, editable.queue(POOL))
    version = editable.version
    assert editable.learn(tmp_path / name, no_label="nowhere").ids == []
    assert editable.version == version
    with pytest.raises(MlesError, match="would destroy it"):
        editable.write_sheet(tmp_path / name, [])


def test_ticked_and_mended_rows_become_examples_and_texts_stay_text(
    editable, mles, tmp_path, caplog
):
    (pool := tmp_path / "pool.jsonl").write_text(
        "".join(
            json.dumps({"id": id, "text": t}) + "\n" for id, t in zip("abcd", POOL, strict=True)
        )
    )
    (sheet := tmp_path / "sheet.csv").write_text(mles("queue", editable.path, pool).out, "utf-8")
    guess = next(each.likely for each in editable.queue(pool) if each.id == "a")

    def check(rows):
        rows.sort(key=lambda row: row["id"])
        assert [row["contents"][:2] for row in rows[:2]] == ["'=", "'@"]
        rows[0][CHECKED] = "X"
        rows[1]["labels"] = "mended"
        rows[2]["labels"] = ""
        rows[3] |= {CHECKED: "✓", "labels": ""}

    edit(sheet, check)
    mles("learn", editable.path, sheet)
    assert "skipped 1 row that nobody checked" in caplog.text
    model = editable.commit
    learned = {
        id: model.document(slot) for id, slot in model.examples.slots.items() if id in "abcd"
    }
    assert {id: each.labels for id, each in learned.items()} == {
        "a": guess,
        "b": ["mended"],
        "d": [],
    }
    assert learned["a"].contents == POOL[0]
    assert [each.id for each in editable.queue(pool)] == ["c"]


def test_a_mark_that_is_neither_yes_nor_no_is_refused(editable, tmp_path):
    editable.write_sheet(sheet := tmp_path / "sheet.csv", editable.queue(POOL[:1]))
    edit(sheet, lambda rows: rows[0].update({CHECKED: "maybe"}))
    with pytest.raises(MlesError, match=r'line 2: .* holds "maybe"'):
        editable.learn(sheet)


def test_titles_and_fields_come_back_from_the_sheet(news, tmp_path):
    examples = [replace(each, fields={"desk": "news"}, title="Today") for each in news]
    new = Document("new", "wheat", title="Harvest", fields={"desk": "farm"})
    with Categorizer.train(tmp_path / "m", examples) as model:
        (question,) = model.queue([new])
        model.write_sheet(sheet := tmp_path / "sheet.csv", [question])
        edit(sheet, lambda rows: rows[0].update({CHECKED: "yes"}))
        model.learn(sheet)
        stored = model.commit.document(model.commit.examples.slots["new"])
        assert stored == question.labelled(question.likely)


@given(
    st.lists(st.sampled_from(["a", "b, c d", "e; f", "g|h", "i (j)", "http://x/k"]), unique=True)
)
def test_a_cell_of_known_labels_reads_back(labels):
    cells = LabelCells(None, True, labels.__contains__)
    assert [each.strip() for each in cells.split(label_cell(labels)) if each] == labels
