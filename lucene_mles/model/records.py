"""A commit as records in its index. `docs/editing.md` describes the format."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.options import Variant
from lucene_mles.core.packing import unpack
from lucene_mles.core.records import (
    Bodies,
    Record,
    read_rows,
    require,
    require_all_new,
    require_floats,
    require_rows,
    row_records,
    step_for,
)
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.decision.methods import methods_of
from lucene_mles.decision.thresholds import Thresholds
from lucene_mles.errors import ModelError
from lucene_mles.evidence.links.linkage import Linkage
from lucene_mles.evidence.registry import SOURCES
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.terms import TermDictionary
from lucene_mles.lucene.analysis.word_table import Words
from lucene_mles.lucene.index.layout import damaged
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.model.commit import Changes, Commit, Fit, HeldOutEvidence
from lucene_mles.model.examples import Block, Examples
from lucene_mles.model.migration import from_format_1
from lucene_mles.model.taxonomy import Taxonomy
from lucene_mles.rules.rule_set import RuleSet

# An edit rewrites only the blocks that it changes.
EXAMPLES_PER_BLOCK = 32
HELD_OUT_PER_BLOCK = 128
NAMES_PER_BLOCK = 1024

# The parts that are stored whole, with their types.
_WHOLE: dict[str, Any] = {
    "words": Words,
    "vocabulary": Vocabulary,
    "linkage": Linkage | None,
    "fit": Fit,
    "rules": RuleSet,
    "thresholds": dict[Variant, Thresholds],
}


class _Settings(NamedTuple):
    config: IndexConfig
    categories: int
    terms: int
    slots: int
    changes: Changes
    fields: tuple[str, ...]
    sources: list[str]
    is_scored: dict[Variant, np.ndarray]  # Eight slots to a byte.


def changed_records(old: Commit | None, new: Commit) -> Iterator[Record]:
    """What must be written for an index that holds `old`, of the same fit, to hold `new`."""
    for name in _WHOLE:
        if old is None or _whole(old, name) is not _whole(new, name):
            yield Record(name, 0, _whole(new, name))
    examples, size = new.examples, len(new.examples.ids)
    is_scored = {variant: np.packbits(each.is_scored) for variant, each in new.held_out.items()}
    sizes = len(new.categories), len(new.dictionary), size
    settings = _Settings(
        new.config, *sizes, new.changes, examples.fields, list(new.sources), is_scored
    )
    yield Record("settings", 0, settings)
    yield from _name_records("terms", old.dictionary.terms if old else [], new.dictionary.terms)
    yield from _name_records("categories", old.categories if old else [], new.categories)
    slots = ragged.changed_items(old.examples.ids if old else [], examples.ids)
    if old is not None:  # A slot's text and counts change only with its id.
        relabelled = ragged.changed_rows(ragged.padded(old.examples.labels, size), examples.labels)
        slots = np.append(slots, relabelled)
    for block in np.unique(slots // EXAMPLES_PER_BLOCK).tolist():
        yield Record("examples", block, examples.block(_slots(block, size)))
    meta, step = new.statistics.meta_documents, step_for(new.fit.categories)
    yield from row_records("counts", old.statistics.meta_documents if old else None, meta, step)
    for variant, (_, rows) in new.held_out.items():
        before = old.held_out[variant].candidates if old else None
        yield from row_records(f"held-out.{variant}", before, rows, HELD_OUT_PER_BLOCK)
    for name, source in new.sources.items():
        for kind, number, body in source.records(old.sources[name] if old else None):
            yield Record(f"{name}.{kind}", number, body)


def read_commit(reader: CommitReader, earlier: tuple[Commit, CommitReader] | None = None) -> Commit:
    """If the commit was edited from an earlier one, only what has changed since is read."""
    is_edit = earlier and reader.format > 1 and reader.follows(earlier[1])
    base, since = earlier if earlier and is_edit else (None, None)
    records = reader.records(since)
    try:
        bodies = _grouped(unpack(each, tuple[str, int, msgspec.Raw]) for each in records)
        if reader.format == 1:
            bodies = _grouped(from_format_1(bodies))
        settings = unpack(bodies["settings"][0], _Settings)
        if unknown := set(settings.sources) - SOURCES.keys():
            raise ModelError(
                f'{reader.path} needs the source of evidence "{min(unknown)}", which this release '
                "lacks. Upgrade lucene-mles."
            )
        return _checked(_commit_of(settings, bodies, base))
    except (ValueError, TypeError, LookupError, OverflowError, msgspec.MsgspecError) as error:
        raise damaged(reader.path, f"its records do not fit together ({error})") from error


def _grouped(records: Any) -> Bodies:
    bodies: Bodies = defaultdict(dict)
    for kind, number, body in sorted(records, key=lambda record: record[1]):
        bodies[kind][number] = body
    return bodies


def _commit_of(settings: _Settings, bodies: Bodies, base: Commit | None) -> Commit:
    config, categories, terms, slots, changes, _, source_names, is_scored = settings
    whole = {
        name: _whole(base, name) if base and not bodies[name] else unpack(bodies[name][0], kind)
        for name, kind in _WHOLE.items()
    }
    analyzer_for(config).warm_up(whole["words"].spellings)  # While the kernels are loaded.
    examples = _examples(
        settings, bodies, base.examples if base else Examples(words=whole["words"])
    )
    ids = _names(bodies["categories"], base.categories if base else [], categories)
    taxonomy = Taxonomy(ids, whole["vocabulary"], config.language)
    before = base.statistics.meta_documents if base else None
    meta = read_rows("counts", bodies["counts"], before, (categories, terms), np.int32)
    sources, training = {}, examples.training(config, meta)
    if base and examples is base.examples and meta is before:
        training = training._replace(statistics=base.statistics)
    statistics = training.statistics
    for name in source_names:
        prefix, old = f"{name}.", base.sources[name] if base else None
        own = {
            kind.removeprefix(prefix): each
            for kind, each in bodies.items()
            if kind.startswith(prefix)
        }
        is_same = old and old.statistics is statistics and not own
        sources[name] = (
            old if old and is_same else SOURCES[name].read(training, defaultdict(dict, own), old)
        )
    held_out = {}
    for variant, bits in is_scored.items():
        kind, before = f"held-out.{variant}", base.held_out[variant].candidates if base else None
        rows = read_rows(kind, bodies[kind], before, (slots, categories), np.float32)
        held_out[variant] = HeldOutEvidence(np.unpackbits(bits, count=slots).astype(bool), rows)
    return Commit(
        base.taxonomy if base and base.taxonomy == taxonomy else taxonomy,
        examples,
        statistics,
        sources,
        held_out=held_out,
        changes=changes,
        **{name: whole[name] for name in ("rules", "fit", "thresholds", "linkage")},
    )


def _examples(settings: _Settings, bodies: Bodies, base: Examples) -> Examples:
    if not bodies["examples"] and not bodies["terms"] and len(base.ids) == settings.slots:
        return base
    terms, size = _names(bodies["terms"], base.dictionary.terms, settings.terms), settings.slots
    old = base.dictionary
    dictionary = old.extended(terms[len(old) :]) if len(old) else TermDictionary(terms)
    require(len(dictionary.numbers) == len(terms), "terms are repeated")
    slots = np.concatenate(
        [np.empty(0, np.int64), *(_slots(each, size) for each in bodies["examples"])]
    )
    require_all_new("examples", slots, len(base.ids), size)
    read = Block.joined([unpack(body, Block) for body in bodies["examples"].values()])
    require(len(read.ids) == len(read.packed_texts) == len(slots), "wrong number of examples")
    require_rows("examples", read.counts, len(slots), len(terms), np.int32, np.bool_)
    require_rows("labels", read.labels, len(slots), settings.categories, np.int8)
    return replace(base.replaced(slots, read, size), dictionary=dictionary, fields=settings.fields)


def _checked(model: Commit) -> Commit:
    """Raises unless the parts that are stored whole fit the rest."""
    size, (spellings, *word_terms) = len(model.categories), model.examples.words
    require(len(model.numbers) == size - model.categories.count(""), "repeated categories")
    require_rows(
        "words", tuple(word_terms), spellings.count(b" "), len(model.dictionary), pointers=np.int32
    )
    require(not spellings or spellings.endswith(b" "), "bad words")
    require(0 < model.fit.shortlist < 2**31, "bad shortlist")
    for name, method in methods_of(model.sources).items():
        require(Variant(name) in model.thresholds, "missing thresholds")
        require(method.calibrated_names <= model.fit.calibrations[name].keys(), "bad calibration")
    for variant, thresholds in model.thresholds.items():
        require(variant in model.held_out, "missing cross-validation")
        require_floats(f"{variant} thresholds", thresholds.levels, size)
        require_floats(f"{variant} strengths", thresholds.strengths, size)
        for each in thresholds.precise or ():
            require_floats(f"{variant} policy", each, size)
    if model.linkage is not None:
        model.linkage.require_in_bounds(size)
    return model


def _whole(model: Commit, name: str) -> Any:
    return model.examples.words if name == "words" else getattr(model, name)


def _name_records(kind: str, old: list[str], new: list[str]) -> Iterator[Record]:
    for block in np.unique(ragged.changed_items(old, new) // NAMES_PER_BLOCK).tolist():
        yield Record(kind, block, new[block * NAMES_PER_BLOCK : (block + 1) * NAMES_PER_BLOCK])


def _names(bodies: dict[int, msgspec.Raw], base: list[str], size: int) -> list[str]:
    names = list(base) if bodies else base
    for block, body in bodies.items():
        require(0 <= (start := block * NAMES_PER_BLOCK) <= len(names), "names are missing")
        names[start : start + NAMES_PER_BLOCK] = unpack(body, list[str])
    require(len(names) == size, "names are missing")
    return names


def _slots(block: int, size: int) -> np.ndarray:
    return np.arange(block * EXAMPLES_PER_BLOCK, min((block + 1) * EXAMPLES_PER_BLOCK, size))
