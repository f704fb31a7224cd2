"""Edits. Each makes a new snapshot, retraining only the categories that it touches."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from types import EllipsisType

import msgspec
import numpy as np

from lucene_mles.core import limits, ragged
from lucene_mles.core.documents import Document, clean_id, well_formed
from lucene_mles.core.ragged import Rows
from lucene_mles.core.vocabulary import UNTAGGED, Concept, Vocabulary
from lucene_mles.errors import ConflictError, InputError, NotFoundError
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.model import concepts
from lucene_mles.model.examples import SEED, AnalysedBatch, ExampleReader, Examples
from lucene_mles.model.fitting import retrain
from lucene_mles.model.out_of_fold import recut
from lucene_mles.model.snapshot import Changes, Snapshot
from lucene_mles.model.training import require_sound_rules
from lucene_mles.rules.rule_set import Rule, RuleSet
from lucene_mles.scoring.methods import scorers_for
from lucene_mles.scoring.shortlist import Exceptions, Shortlist
from lucene_mles.scoring.statistics import Statistics

# A new example also touches the few wrong categories that come nearest to claiming it.
RIVALS = 5
LEAST_RIVAL_MARGIN = 0.2


def learn(model: Snapshot, documents: Iterable[Document | AnalysedBatch]) -> Snapshot:
    """An id that the model has is replaced; a label that it lacks becomes a category."""
    edited = _with_examples(model, documents)
    learned = len(edited.examples.ids) - len(model.examples.ids)
    return _settled(model, edited, Changes(learned=learned)) if learned else model


def forget(model: Snapshot, ids: Iterable[str]) -> Snapshot:
    ids = list(dict.fromkeys(map(clean_id, ids)))
    if unknown := [id for id in ids if id not in model.examples.slots]:
        others = f" (nor {len(unknown) - 1} more of those given)" * (len(unknown) > 1)
        raise NotFoundError(
            f'The model has no example "{unknown[0]}"{others}. Nothing was forgotten.'
        )
    edited = _without_examples(model, ids)
    return _settled(model, edited, Changes(forgotten=len(ids))) if ids else model


def set_rule(
    model: Snapshot, category: str, rule: Rule | None, expected: Rule | EllipsisType | None
) -> Snapshot:
    category = model.categories[model.number(category)]
    if expected is not ... and model.rules.rules.get(category) != expected:
        raise ConflictError(
            f'The rule of "{category}" has been changed by someone else. Read it again.'
        )
    return set_rules(model, model.rules.with_rule(category, rule), "The rule")


def set_rules(model: Snapshot, rules: RuleSet, origin: str) -> Snapshot:
    if rules == model.rules:
        return model
    changed = rules.only(rules.changed(model.rules))
    require_sound_rules(changed, origin, model.config, model.numbers, model.vocabulary)
    return _settled(model, replace(model, rules=rules), Changes())


def set_vocabulary(model: Snapshot, vocabulary: Vocabulary) -> Snapshot:
    """A new edition. A concept that it drops goes, unless it has examples or a rule."""
    old, new = model.vocabulary.concepts, vocabulary.concepts
    dropped = [id for id in old if id not in new and id in model.numbers]
    unused = {
        id for id in dropped if not model.sizes[model.numbers[id]] and id not in model.rules.rules
    }
    kept = Vocabulary(new | {id: old[id] for id in dropped if id not in unused})
    categories = ["" if id in unused else id for id in model.categories]
    edited = _with_vocabulary(replace(model, categories=categories), kept)
    if not edited.numbers:
        raise InputError("This vocabulary would leave no category, and a model needs one.")
    changed = sum(old.get(id) != new.get(id) for id in old.keys() | new.keys())
    return _settled(model, edited, Changes(categories=changed))


def add_category(model: Snapshot, id: str, name: str | None) -> Snapshot:
    """A name seeds it, as a vocabulary's would."""
    id, name = _unused_id(model, id), well_formed(name or "").strip()
    concept = Concept(id, {UNTAGGED: name} if name else {})
    edited = _with_vocabulary(model, Vocabulary(model.vocabulary.concepts | {id: concept}))
    return _settled(model, edited, Changes(categories=1))


def rename_category(model: Snapshot, old: str, new: str) -> Snapshot:
    number, new = model.number(old), _unused_id(model, new)
    if new in model.vocabulary.concepts:
        raise InputError(f'"{new}" is the id of a retired concept. Choose another.')
    old, categories = model.categories[number], list(model.categories)
    categories[number] = new
    edited = replace(model, categories=categories, rules=model.rules.renamed(old, new))
    edited = _with_vocabulary(edited, _redirected(model.vocabulary, old, [new], keep_as=new))
    return _settled(model, edited, Changes(categories=1))


def merge_categories(model: Snapshot, source: str, target: str) -> Snapshot:
    """The target takes the source's examples and rule, and the source goes."""
    gone, kept = model.number(source), model.number(target)
    source, target = model.categories[gone], model.categories[kept]
    if gone == kept:
        raise InputError(f'"{source}" cannot be merged into itself.')
    edited = _without_category(model, gone, kept)
    edited = replace(edited, rules=model.rules.renamed(source, target))
    edited = _with_vocabulary(edited, _redirected(model.vocabulary, source, [target]))
    return _settled(model, edited, Changes(categories=1), also_recut=[target])


def remove_category(model: Snapshot, id: str) -> Snapshot:
    """Its examples stay, without this label. Its narrower concepts move up."""
    number = model.number(id)
    id = model.categories[number]
    if len(model.numbers) == 1:
        raise InputError(f'"{id}" is the only category, and a model needs one.')
    edited = replace(_without_category(model, number, None), rules=model.rules.with_rule(id, None))
    parents = model.vocabulary.concepts.get(id, Concept(id)).broader
    edited = _with_vocabulary(edited, _redirected(model.vocabulary, id, parents))
    return _settled(model, edited, Changes(categories=1))


def _unused_id(model: Snapshot, id: str) -> str:
    id = clean_id(id)
    if not id:
        raise InputError("A category's id cannot be empty.")
    if id in model.numbers:
        raise InputError(f'The model already has a category "{id}".')
    return id


def _redirected(
    vocabulary: Vocabulary, old: str, heirs: Collection[str], keep_as: str = ""
) -> Vocabulary:
    """Without the concept, or with it under another id; what was under it is under its heirs.

    An heir that was under it takes its place.
    """
    changed, parents = {}, vocabulary.concepts.get(old, Concept(old)).broader
    for id, concept in vocabulary.concepts.items():
        if id == old:
            id, concept = keep_as, msgspec.structs.replace(concept, id=keep_as)
        if old in concept.broader:
            above = (*concept.broader, *(parents if id in heirs else heirs))
            broader = dict.fromkeys(each for each in above if each not in (old, id))
            concept = msgspec.structs.replace(concept, broader=tuple(broader))
        if id:
            changed[id] = concept
    return Vocabulary(changed)


def _with_examples(model: Snapshot, documents: Iterable[Document | AnalysedBatch]) -> Snapshot:
    reader = ExampleReader(model.analyzer, model.dictionary, model.categories)
    added = Examples.joined(list(reader.read(documents)))
    if not added.ids:
        return model
    kept = _without_examples(model, [id for id in added.ids if id in model.examples.slots]).examples
    examples = Examples.joined([kept, added])
    return replace(
        model, dictionary=reader.dictionary, categories=reader.categories, examples=examples
    )


def _without_examples(model: Snapshot, ids: Collection[str]) -> Snapshot:
    slots = np.array(sorted(model.examples.slots[id] for id in ids), np.int64)
    return replace(model, examples=model.examples.without(slots)) if ids else model


def _with_vocabulary(model: Snapshot, vocabulary: Vocabulary) -> Snapshot:
    """With a category for each concept in use, and the seeds of changed concepts made afresh."""
    old, new = model.vocabulary.concepts, vocabulary.concepts
    changed = sorted(id for id in old.keys() | new.keys() if old.get(id) != new.get(id))
    present = [new[id] for id in changed if id in new]
    added = [each.id for each in present if not each.retired and each.id not in model.numbers]
    limits.CATEGORIES.check(len(model.numbers) + len(added), "The vocabulary")
    edited = _without_examples(
        model, [SEED + id for id in changed if SEED + id in model.examples.slots]
    )
    edited = replace(edited, vocabulary=vocabulary, categories=model.categories + added)
    return _with_examples(edited, concepts.seeds(present, model.config.language))


def _without_category(model: Snapshot, gone: int, heir: int | None) -> Snapshot:
    def moved(rows: Rows) -> Rows:
        """Where a row has both categories, the heir keeps the greater value."""
        is_gone = rows.indices == gone
        if heir is None:
            return ragged.keep(rows, ~is_gone)
        numbers, is_heir = ragged.row_numbers(rows.indptr), rows.indices == heir
        greatest = np.full(rows.size, -np.inf)
        np.maximum.at(greatest, numbers[is_gone | is_heir], rows.values[is_gone | is_heir])
        values = np.where(is_gone | is_heir, greatest[numbers], rows.values).astype(
            rows.values.dtype
        )
        merged = Rows(rows.indptr, np.where(is_gone, np.int32(heir), rows.indices), values)
        return ragged.keep(merged, ~(is_gone & np.isin(numbers, numbers[is_heir])))

    return replace(
        model,
        categories=["" if number == gone else id for number, id in enumerate(model.categories)],
        examples=replace(model.examples, labels=moved(model.examples.labels)),
        trials={
            name: trial._replace(candidates=moved(trial.candidates))
            for name, trial in model.trials.items()
        },
    )


def _settled(
    old: Snapshot, new: Snapshot, changes: Changes, also_recut: Iterable[str] = ()
) -> Snapshot:
    """Bring everything that is derived from examples and rules in line with them."""
    if new.examples is not old.examples or len(new.categories) > len(old.categories):
        new = replace(new, scorers=scorers_for(_retrained(old, new)))
    totals = map(sum, zip(*map(msgspec.structs.astuple, (old.changes, changes)), strict=True))
    new = replace(new, changes=Changes(*totals))
    stale = {
        *old.rules_in_force.changed(new.rules_in_force),
        *new.categories[len(old.categories) :],
    }
    return recut(new, sorted(stale.union(also_recut) & new.numbers.keys()))


def _retrained(old: Snapshot, new: Snapshot) -> Statistics:
    examples, size, first_added = new.examples, len(new.categories), len(old.examples.ids)
    before = ragged.padded(old.examples.labels, len(examples.ids)).transposed(size)
    changed = ragged.changed_rows(before, examples.labels.transposed(size))
    added = ragged.span(examples.counts, first_added, len(examples.ids))
    statistics = Statistics(
        old.config,
        len(new.dictionary),
        len(examples.ids) - examples.ids.count(""),
        examples.counts,
        examples.labels,
        ragged.padded(old.statistics.meta_documents, size),
        ragged.padded(old.statistics.weights, size),
    )
    return retrain(statistics, np.union1d(changed, _rivals(old, added)))


def _rivals(model: Snapshot, counts: TermCounts) -> np.ndarray:
    if not counts.size:
        return np.empty(0, np.int64)
    shortlist = Shortlist(RIVALS, model.statistics.sizes == 0, Exceptions.none(counts.size))
    _, categories, margins = model.scorers["linear"].candidates(counts, shortlist)
    return categories[margins[:, 0] > LEAST_RIVAL_MARGIN]
