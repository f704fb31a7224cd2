import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lucene_mles import Categorizer, Document, jvm
from lucene_mles.core.options import checked_options
from lucene_mles.errors import ConflictError
from lucene_mles.lucene.index.writer import CommitWriter
from lucene_mles.rules.rule_set import Rule
from tests.model.states import PATIENCE, PROBE, finish, start

EDITS = 8


def answer(model, engine="compiled"):
    hits = model.classify(PROBE + " honey", method="knn", top=50, engine=engine)
    return [[hit.id, hit.score] for hit in hits]


def _edit(model, number):
    """Any part of this without the rest gives an answer that no commit does."""
    with model.transaction():
        model.learn([Document("bee", "honey " * number + f"wheat new{number}", ["next"])])
        if number > 1:
            model.remove_category(f"bees{number - 1}")
        model.rename_category("next", f"bees{number}")
        model.set_rule(f"bees{number}", Rule(include=f'"won the match" OR "no {number}"'))


def _place(found, answers):
    (place,) = (
        place
        for place, expected in enumerate(answers)
        if dict(found) == pytest.approx(dict(expected), abs=1e-3)
    )
    return place


def test_readers_see_whole_commits_in_order_during_edits(editable):
    code = """
        import json, sys, time
        from lucene_mles import Categorizer
        from tests.model.test_concurrency import EDITS, answer

        model, last = Categorizer.open(sys.argv[1]), []
        while f"bees{EDITS}" not in dict(last):
            if (found := answer(model)) != last:
                print(json.dumps(last := found))
            time.sleep(0.002)
    """
    stop, answers = threading.Event(), [answer(editable)]

    def read(model, engine):
        seen = []
        while not stop.wait(0.01):
            seen.append(answer(model, engine))
            model.explain(f"{PROBE} unseen{len(seen)}")
        return [*seen, answer(model, engine)]

    with start(code, editable.path) as process, Categorizer.open(editable.path) as second:
        first_line = process.stdout.readline()
        with ThreadPoolExecutor(8) as pool:
            readers = [
                pool.submit(read, model, engine)
                for model in (editable, second)
                for engine in ("compiled", "compiled", "compiled", "lucene")
            ]
            try:
                for number in range(1, EDITS + 1):
                    _edit(editable, number)
                    answers.append(answer(editable))
            except BaseException:
                process.kill()
                raise
            finally:
                stop.set()
        seen = [reader.result() for reader in readers]
        assert answer(second) == answers[-1]
        seen.append(map(json.loads, [first_line, *finish(process).splitlines()]))
    for found in seen:
        places = [_place(each, answers) for each in found]
        assert places == sorted(places)


def _use_java(model):
    with jvm.exclusive():
        return answer(model, "lucene"), model.explain("a word not met before: xyzzy")


def test_readers_answer_while_a_writer_is_stuck_in_java(editable, monkeypatch):
    """At the worst moment: in the commit, where a slow disk would hold it."""
    latch, stuck = jvm.java("java.util.concurrent.CountDownLatch")(1), threading.Event()
    commit, before = CommitWriter.commit, _use_java(editable)

    def slow_commit(writer, erased):
        stuck.set()
        jvm.call_unlocked(latch, "java.util.concurrent.CountDownLatch", "await", "()V")
        commit(writer, erased)

    monkeypatch.setattr(CommitWriter, "commit", slow_commit)
    with ThreadPoolExecutor(2) as pool:
        edit = pool.submit(_edit, editable, 1)
        try:
            assert stuck.wait(PATIENCE)
            assert pool.submit(_use_java, editable).result(PATIENCE) == before
        finally:
            latch.countDown()
        edit.result(PATIENCE)
    assert "bees1" in dict(answer(editable))


def test_a_long_lucene_search_holds_up_neither_writers_nor_readers(editable):
    with editable._store.on_lucene() as pinned, ThreadPoolExecutor(1) as pool:
        pool.submit(_edit, editable, 1).result(PATIENCE)
        assert "bees1" in dict(pool.submit(answer, editable, "lucene").result(PATIENCE))
        (hits,) = pinned.classify(["wheat"], checked_options(engine="lucene", top=99))
        assert {hit.id for hit in hits} == pinned.commit.numbers.keys() - {"bees1"}


def test_a_second_writer_is_told_when_it_will_not_wait(editable):
    with (
        Categorizer.open(editable.path, wait=0.05) as hasty,
        ThreadPoolExecutor(1) as pool,
    ):
        for holder in (editable, hasty):
            with holder.transaction(), pytest.raises(ConflictError, match="another writer"):
                pool.submit(hasty.add_category, "new").result(PATIENCE)
        hasty.add_category("new")


def test_writers_in_threads_and_processes_take_turns_and_lose_nothing(editable):
    code = """
        import sys
        from lucene_mles import Categorizer
        from lucene_mles import MlesError

        try:
            Categorizer.open(sys.argv[1], wait=0).add_category("never")
        except MlesError as error:
            print(error)
        model = Categorizer.open(sys.argv[1], wait=300)
        for number in range(3):
            model.add_category(f"process{number}")
    """
    with editable.transaction():
        process = start(code, editable.path)
        assert "another writer" in process.stdout.readline()
        time.sleep(0.1)
    with (
        Categorizer.open(editable.path, wait=PATIENCE) as first,
        Categorizer.open(editable.path, wait=PATIENCE) as second,
        ThreadPoolExecutor(4) as pool,
    ):
        list(pool.map(lambda n: (first, second)[n % 2].add_category(f"thread{n}"), range(8)))
    finish(process)
    assert editable.info().changes_since_fit.categories == 3 + 8
    assert editable.check() > 0
