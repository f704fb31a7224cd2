import random
import shutil
import zlib
from contextlib import closing
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from lucene_mles import Categorizer, Rule, jvm
from lucene_mles.core import varints
from lucene_mles.core.options import Variant
from lucene_mles.core.packing import pack, unpack
from lucene_mles.core.records import Record
from lucene_mles.errors import ModelError
from lucene_mles.evidence.linear.source import Linear
from lucene_mles.evidence.linear.weights import Weights
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.documents import IndexedDocument
from lucene_mles.lucene.index.layout import lucene
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.lucene.index.writer import CommitWriter
from lucene_mles.model import postings, records, store
from tests.model.states import state


def _overwrite(path, records=(), meta_documents=()):
    """A commit with valid checksums."""
    with closing(CommitReader(path)) as reader, closing(CommitWriter(path, wait=0)) as writer:
        writer.prepare(records, meta_documents, reader.versions)
        writer.commit()


def _damages(data, chance):
    """Missing, cut short, lengthened, and with a bit flipped in its header, body and footer."""
    yield from (None, b"", data[: chance.randrange(len(data))], data[:-1], data + b"\0")
    header, footer = range(min(len(data), 60)), range(len(data) - 16, len(data))
    for places, count in ((header, 5), (range(len(data)), 6), (footer, 2)):
        for place in chance.sample(places, count):
            yield data[:place] + bytes([data[place] ^ 1 << chance.randrange(8)]) + data[place + 1 :]


def test_damage_to_any_file_is_refused_as_damage(editable):
    editable.set_rule("farming", Rule(negative=("honey",)))
    files = sorted(editable.files().values())
    editable.close()
    assert {".cfs", ".cfe", ".si", ".liv", ""} <= {file.suffix for file in files}
    for seed, file in enumerate(files):
        sound = file.read_bytes()
        for data in _damages(sound, random.Random(seed)):
            file.unlink(missing_ok=True)
            if data is not None:
                file.write_bytes(data)
            with pytest.raises(ModelError, match="is damaged"):
                Categorizer.open(editable.path)
        file.write_bytes(sound)


def test_check_finds_damage_done_since_the_model_was_opened(editable, mles):
    largest = max(editable.path.iterdir(), key=lambda file: file.stat().st_size)
    with largest.open("r+b") as file:
        file.seek(largest.stat().st_size // 2)
        file.write(b"damage")
    with pytest.raises(ModelError, match="checksum"):
        editable.check()
    result = mles("check", editable.path)
    assert (result.code, result.out) == (1, "")
    assert "is damaged" in result.err


def test_a_newer_format_is_refused_and_left_alone(editable, monkeypatch, caplog):
    before = state(editable)
    with monkeypatch.context() as patch, closing(CommitWriter(editable.path, wait=0)) as writer:
        patch.setattr(layout, "FORMAT", layout.FORMAT + 1)
        writer.prepare([], [])
        writer.commit()
    for use in (lambda: Categorizer.open(editable.path), lambda: editable.add_category("new")):
        with pytest.raises(ModelError, match="Upgrade lucene-mles"):
            use()
    assert state(editable) == before
    assert "Still answering" in caplog.text


def test_a_newer_lucene_is_named_as_the_cause(editable):
    """Such an index names a codec that this Lucene lacks, under a valid checksum."""
    commit = layout.latest_commit(editable.path)
    with jvm.exclusive():
        codec = lucene("codecs.Codec").getDefault().getName().encode()
    data = commit.read_bytes()[:-8].replace(codec, codec[:-2] + b"ZZ")
    commit.write_bytes(data + zlib.crc32(data).to_bytes(8))
    with pytest.raises(ModelError, match="Lucene newer than this one"):
        Categorizer.open(editable.path)


def _inconsistent(model):
    struct, examples, weights = (
        msgspec.structs.replace,
        model.examples,
        model.sources["linear"].weights.rows,
    )
    counts, labels, words, nb = examples.counts, examples.labels, examples.words, Variant("nb")
    for indices in (weights.indices + 10**6, -weights.indices):
        linear = Linear(model.statistics, Weights(weights._replace(indices=indices), 0, 1))
        yield replace(model, sources=model.sources | {"linear": linear})
    thresholds, rows = model.thresholds, model.held_out[nb].candidates
    strangers = model.held_out[nb]._replace(candidates=rows._replace(indices=rows.indices + 1000))
    for change in (
        {"counts": counts._replace(terms=counts.terms + 10**6)},
        {"counts": counts._replace(counts=counts.counts.astype(np.float64))},
        {"labels": labels._replace(indices=labels.indices - 1)},
        {"words": words._replace(terms=words.terms + 10**6)},
        {"words": words._replace(starts=words.starts[::-1])},
        {"words": words._replace(spellings=b"more " + words.spellings)},
    ):
        yield replace(model, examples=replace(examples, **change))
    yield model.with_taxonomy([model.categories[0]] * len(model.categories))
    for change in (
        {"fit": struct(model.fit, calibrations=model.fit.calibrations | {"blend": {}})},
        {"fit": struct(model.fit, calibrations={})},
        {"thresholds": thresholds | {nb: struct(thresholds[nb], levels=np.zeros(1, np.float32))}},
        {"thresholds": {}},
        {"held_out": model.held_out | {nb: strangers}},
    ):
        yield replace(model, **change)


def test_arrays_that_do_not_fit_together_are_refused(editable):
    for model in _inconsistent(editable.commit):
        _overwrite(editable.path, records.changed_records(None, model))
        with pytest.raises(ModelError, match="is damaged"):
            Categorizer.open(editable.path)


def test_records_that_are_missing_or_malformed_are_refused(editable):
    sound = {each[:2]: each for each in records.changed_records(None, editable.commit)}
    kinds = "settings", "words", "terms", "categories", "examples", "counts", "linear.weights"
    for key in (*((kind, 0) for kind in kinds), ("examples", 1), ("held-out.nb", 0)):
        for bad in (msgspec.Raw(pack(sound[key].body)[:-3]), [1, 2], None):
            _overwrite(editable.path, [Record(*key, bad)])
            with pytest.raises(ModelError, match="is damaged"):
                Categorizer.open(editable.path)
        _overwrite(editable.path, [sound[key]])
    Categorizer.open(editable.path).close()


def test_check_notices_what_disagrees_and_refit_mends_it(editable):
    editable.refit()  # After which terms keep their numbers through further refits.
    model = editable.commit
    first, meta = next(postings.changed_documents(None, model)), model.statistics.meta_documents
    statistics = replace(model.statistics, meta_documents=meta._replace(values=meta.values * 2))
    lines = first.postings["contents"]
    for stored, meta_document, message in [
        (model, first._replace(postings={"contents": lines.partition("\n")[2]}), "the postings"),
        (model, first._replace(postings={"contents": lines + "stranger"}), "the postings"),
        (model, first._replace(postings={}), "its meta-documents"),
        (model, IndexedDocument("x", "extra", 999, {"contents": "wheat"}), "its meta-documents"),
        (model, IndexedDocument("x", " x", postings.ADDED, {"totals": "wheat"}), "the examples"),
        (replace(model, statistics=statistics), first, "the examples"),
    ]:
        _overwrite(editable.path, records.changed_records(model, stored), [meta_document])
        with pytest.raises(ModelError, match=f"disagree with {message}"):
            editable.check()
        editable.refit()
        assert editable.check() == len(meta.indices)


def test_a_text_that_cannot_be_unpacked_is_named(editable):
    model = editable.commit
    examples = replace(model.examples, packed_texts=[b"\xff", *model.examples.packed_texts[1:]])
    _overwrite(editable.path, records.changed_records(None, replace(model, examples=examples)))
    for use in (editable.check, editable.refit):
        with pytest.raises(ModelError, match=f'"{examples.ids[0]}"'):
            use()


def test_a_reader_waits_out_a_half_copied_commit(editable, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SECONDS_BETWEEN_LISTINGS", 0)
    before = state(editable)
    with Categorizer.open(shutil.copytree(editable.path, tmp_path / "next")) as ahead:
        ahead.add_category("new")
    shutil.copy(layout.latest_commit(ahead.path), editable.path)
    assert state(editable) == before
    for file in ahead.path.iterdir():
        if not (editable.path / file.name).exists():
            shutil.copy(file, editable.path)
    assert "new" in state(editable)["names"]


def test_only_arrays_of_plain_numbers_are_unpacked():
    for dtypes in (("|O", "<i8"), ("<i8", "|O")):
        with pytest.raises(msgspec.ValidationError, match="plain numbers"):
            unpack(pack((dtypes[0], [1], dtypes[1], bytes(8))), np.ndarray)


@pytest.mark.parametrize("numbers", [[], [0, 255], [256], [-1, 2], [2**40], [[1, 2], [3, 70_000]]])
def test_packed_whole_numbers_keep_their_values_and_type(numbers):
    array = np.array(numbers, np.int64)
    np.testing.assert_array_equal(unpack(pack(array), np.ndarray), array, strict=True)


@pytest.mark.parametrize("as_gaps", [False, True])
def test_varints_keep_any_numbers_and_decode_any_bytes(as_gaps):
    numbers = np.array([0, 127, 128, 2**31 - 1, 5, 5, -1, -(2**31), 16_384], np.int32)
    indptr = np.array([0, 0, 4, 4, 9])
    decoded = varints.decode(varints.encode(indptr, numbers, as_gaps=as_gaps), as_gaps=as_gaps)
    assert [each.tolist() for each in decoded] == [indptr.tolist(), numbers.tolist()]
    indptr, numbers = varints.decode([b"\xff" * 99, b"\x01\xff"], as_gaps=as_gaps)
    assert (indptr.tolist(), numbers.tolist()) == ([0, 0, 1], [1])
