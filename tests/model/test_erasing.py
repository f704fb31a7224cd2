"""When `forget` returns, no file of the model has the example's id, text or words of its own."""

import shutil
import zlib
from contextlib import closing, suppress

import msgspec
import pytest

from lucene_mles import Categorizer, Document, jvm
from lucene_mles.errors import NotFoundError
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.layout import lucene
from lucene_mles.lucene.index.reader import CommitReader
from tests.model.states import state, state_on_disk
from tests.model.test_stored_models import STORED

SECRET = Document("patient-xq7", "Wheat harvest\nZyxwvut grain qqjjkk farmers.", ["farming"])
EARLIER = Document(SECRET.id, "The bank of vvbbnn cut its rates.", ["economy"])
TRACES = {"patient-xq7", "zyxwvut", "qqjjkk", "vvbbnn"}


def _unpacked(value):
    """Every string and every run of bytes, also inside whatever inflates or decodes."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        for each in value:
            yield from _unpacked(each)
    elif isinstance(value, str):
        yield value.encode()
    elif isinstance(value, bytes | memoryview):
        yield bytes(value)
        for decode in (zlib.decompress, lambda data: zlib.decompress(data, -15)):
            with suppress(zlib.error):
                yield from _unpacked(decode(value))
        for start in (0, 1):
            with suppress(msgspec.DecodeError, UnicodeError):
                if isinstance(inner := msgspec.msgpack.decode(value[start:]), list | dict):
                    yield from _unpacked(inner)


@jvm.exclusive()
def _segment_contents(leaf):
    """Its terms and its binary values, of deleted documents too."""
    for field in ("key", "id", "contents", "frequencies", "totals"):
        walk = terms.iterator() if (terms := leaf.terms(field)) else None
        while walk and (term := walk.next()):
            yield term.utf8ToString()
    for field in (layout.RECORD, layout.LOG):
        values = leaf.getBinaryDocValues(field)
        for document in range(leaf.maxDoc()) if values else ():
            if values.advanceExact(document):
                copy = lucene("util.BytesRef").deepCopyOf(values.binaryValue())
                yield copy.bytes.tostring()[layout.LENGTH_BYTES :]


def traces(path):
    """In the raw files, and in every segment of every commit. No other segment may be there."""
    found, segments = [file.read_bytes() for file in path.rglob("*")], set()
    for file in (*layout.commit_files(path), *layout.kept_commits(path).values()):
        with closing(CommitReader(path, file)) as reader:
            segments |= reader._leaves.keys()
            for leaf in reader._leaves.values():
                found += _unpacked(list(_segment_contents(leaf)))
    assert segments == {file.stem for file in path.glob("*.cfs")}
    everything = b"\n".join(found).lower()
    return {each for each in TRACES if each.encode() in everything}


def test_an_example_from_training_goes_with_its_links(news, tmp_path):
    links = [(a.id, b.id) for a in [*news, SECRET] for b in news if set(a.labels) & set(b.labels)]
    with Categorizer.train(tmp_path / "m", [EARLIER, *news], links=links) as model:
        model.learn([SECRET])
        assert traces(model.path) == TRACES
        versions = {entry.version for entry in model.log()}
        assert set(model.forget([SECRET.id])) == versions
        assert traces(model.path) == set()
        assert state(model) == state_on_disk(model.path)
        assert model.classify(Document("1", "wheat"), links=links, top=1)
        model.refit()
        assert model.check() > 0
        assert traces(model.path) == set()


@pytest.mark.parametrize("then", ["nothing", "unlearn", "rollback", "refit", "overwrite"])
def test_only_versions_from_before_the_example_are_left(then, editable, news):
    first, before = editable.version, state(editable)
    editable.learn([EARLIER])
    editable.learn([SECRET])
    taught = editable.version
    {
        "nothing": lambda: None,
        "unlearn": lambda: editable.unlearn([SECRET.id]),
        "rollback": lambda: editable.rollback(first),
        "refit": editable.refit,
        "overwrite": lambda: Categorizer.train(editable.path, news, overwrite=True).close(),
    }[then]()
    assert traces(editable.path) == TRACES
    assert taught in editable.forget(SECRET.id)
    assert traces(editable.path) == set()
    assert [entry.version for entry in editable.log() if entry.kept] == [editable.version, first]
    with pytest.raises(NotFoundError, match="forgotten"):
        editable.rollback(taught)
    with pytest.raises(NotFoundError, match="no example"):
        editable.forget(SECRET.id)
    editable.rollback(first)
    assert state(editable) == before


def test_an_example_that_began_as_an_unlabelled_text_goes_from_there_too(news, tmp_path):
    with Categorizer.train(tmp_path / "m", news, unlabelled=[SECRET.text, "rain"]) as model:
        model.learn([SECRET])
        model.forget([SECRET.id])
        assert traces(model.path) == set()


def test_forgetting_inside_a_transaction_leaves_no_trace_either(editable):
    editable.learn([EARLIER])
    taught = editable.version
    with editable.transaction():
        editable.learn([SECRET])
        editable.forget([SECRET.id])
        with pytest.raises(NotFoundError, match="forgotten"):
            editable.rollback(taught)
        editable.add_category("later")
    assert traces(editable.path) == set()


def test_a_model_of_the_first_format_forgets_wholly(tmp_path):
    with Categorizer.open(shutil.copytree(STORED / "format-1/model", tmp_path / "m")) as model:
        first = model.version
        assert model.forget(["61"]) == [first]
        assert not layout.kept_commits(model.path)
        assert not any("hvede" in term for term in model.commit.dictionary.terms)
        assert model.check() > 0


def test_other_corrections_still_hold(editable, news):
    taught = Document("taught", "The central bank raised interest rates", ["weather"])
    editable.learn([taught])
    editable.forget([news[0].id])
    assert [hit.id for hit in editable.classify(taught.text)] == ["weather"]


def test_other_texts_keep_their_tags(editable, news):
    texts = [each.text for each in news[1:]]
    before = [{hit.id for hit in hits} for hits in editable.classify_batch(texts)]
    editable.forget([news[0].id])
    assert [{hit.id for hit in hits} for hits in editable.classify_batch(texts)] == before
