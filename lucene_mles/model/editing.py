"""Edits. Each makes a new commit, retraining only the categories that it touches."""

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
from lucene_mles.evidence.statistics import sum_examples
from lucene_mles.model import concepts
from lucene_mles.model.commit import Changes, Commit, HeldOutEvidence
from lucene_mles.model.examples import SEED, AnalysedBatch, ExampleReader
from lucene_mles.model.held_out import with_thresholds
from lucene_mles.model.training import problems_of, require_sound
from lucene_mles.rules.merging import united
from lucene_mles.rules.rule_set import Rule, RuleSet


def forget(model: Commit, ids: Iterable[str]) -> Commit:
    ids = list(dict.fromkeys(map(clean_id, ids)))
    if unknown := [id for id in ids if id not in model.examples.slots]:
        others = f" (nor {len(unknown) - 1} more of those given)" * (len(unknown) > 1)
        raise NotFoundError(
            f'The model has no example "{unknown[0]}"{others}. Nothing was forgotten.'
        )
    edited = replace(model, examples=model.examples.without(ids))
    return settled(model, edited, Changes(forgotten=len(ids))) if ids else model


def set_rule(
    model: Commit, category: str, rule: Rule | None, expected: Rule | EllipsisType | None
) -> Commit:
    category = model.categories[model.taxonomy.number(category)]
    if expected is not ... and model.rules.rules.get(category) != expected:
        raise ConflictError(
            f'The rule of "{category}" has been changed by someone else. Read it again.'
        )
    return set_rules(model, model.rules.with_rule(category, rule), "The rule")


def set_rules(model: Commit, rules: RuleSet, origin: str) -> Commit:
    if rules == model.rules:
        return model
    changed = rules.only(rules.changed(model.rules))
    require_sound(problems_of(changed, origin, model.taxonomy, model.config, model.examples.fields))
    return settled(model, replace(model, rules=rules), Changes())


def set_vocabulary(model: Commit, vocabulary: Vocabulary) -> Commit:
    """A new edition. A concept that it drops goes, unless it has examples or a rule, or came
    from no vocabulary."""
    old, new = model.vocabulary.concepts, vocabulary.concepts
    dropped = [id for id in old if id not in new and id in model.numbers]
    unused = {
        id
        for id in dropped
        if not (old[id].is_own or model.sizes[model.numbers[id]] or id in model.rules.rules)
    }
    kept = Vocabulary(new | {id: old[id] for id in dropped if id not in unused})
    categories = ["" if id in unused else id for id in model.categories]
    edited = _with_vocabulary(model.with_taxonomy(categories), kept)
    if not edited.numbers:
        raise InputError("This vocabulary would leave no category, and a model needs one.")
    changed = sum(old.get(id) != new.get(id) for id in old.keys() | new.keys())
    return settled(model, edited, Changes(categories=changed))


def add_category(model: Commit, id: str, name: str | None) -> Commit:
    """A name seeds it, as a vocabulary's would."""
    id, name = _unused_id(model, id), well_formed(name or "").strip()
    concept = Concept(id, {UNTAGGED: name} if name else {}, is_own=True)
    edited = _with_vocabulary(model, Vocabulary(model.vocabulary.concepts | {id: concept}))
    return settled(model, edited, Changes(categories=1))


def rename_category(model: Commit, old: str, new: str) -> Commit:
    number, new = model.taxonomy.number(old), _unused_id(model, new)
    if new in model.vocabulary.concepts:
        raise InputError(f'"{new}" is the id of a retired concept. Choose another.')
    old, categories = model.categories[number], list(model.categories)
    categories[number] = new
    edited = replace(model.with_taxonomy(categories), rules=model.rules.renamed(old, new))
    edited = _with_vocabulary(edited, _redirected(model.vocabulary, old, [new], keep_as=new))
    return settled(model, edited, Changes(categories=1))


def merge_categories(model: Commit, source: str, target: str) -> Commit:
    """The target takes the source's examples and rule, and the source goes."""
    gone, kept = model.taxonomy.number(source), model.taxonomy.number(target)
    source, target = model.categories[gone], model.categories[kept]
    if gone == kept:
        raise InputError(f'"{source}" cannot be merged into itself.')
    edited = _without_category(model, gone, kept)
    edited = replace(edited, rules=united(model.rules, source, target))
    edited = _with_vocabulary(edited, _redirected(model.vocabulary, source, [target]))
    return settled(model, edited, Changes(categories=1), also_stale=[target])


def remove_category(model: Commit, id: str) -> Commit:
    """Its examples stay, without this label. Its narrower concepts move up."""
    number = model.taxonomy.number(id)
    id = model.categories[number]
    if len(model.numbers) == 1:
        raise InputError(f'"{id}" is the only category, and a model needs one.')
    edited = replace(_without_category(model, number, None), rules=model.rules.with_rule(id, None))
    parents = model.vocabulary.concepts.get(id, Concept(id)).broader
    edited = _with_vocabulary(edited, _redirected(model.vocabulary, id, parents))
    return settled(model, edited, Changes(categories=1))


def _unused_id(model: Commit, id: str) -> str:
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


def _with_examples(model: Commit, documents: Iterable[Document | AnalysedBatch]) -> Commit:
    reader = ExampleReader(model.analyzer, model.examples, model.categories)
    reader.read(documents)
    if not reader.count:
        return model
    return replace(model.with_taxonomy(reader.categories), examples=reader.finish())


def _with_vocabulary(model: Commit, vocabulary: Vocabulary) -> Commit:
    """With a category for each concept in use, and the seeds of changed concepts made afresh."""
    old, new = model.vocabulary.concepts, vocabulary.concepts
    changed = sorted(id for id in old.keys() | new.keys() if old.get(id) != new.get(id))
    present = [new[id] for id in changed if id in new]
    added = [each.id for each in present if not each.retired and each.id not in model.numbers]
    limits.CATEGORIES.check(len(model.numbers) + len(added), "The vocabulary")
    edited = replace(model, examples=model.examples.without(SEED + id for id in changed))
    edited = edited.with_taxonomy(model.categories + added, vocabulary)
    return _with_examples(edited, concepts.seeds(present, model.config.language))


def _without_category(model: Commit, gone: int, heir: int | None) -> Commit:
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
        model.with_taxonomy(["" if at == gone else id for at, id in enumerate(model.categories)]),
        examples=replace(model.examples, labels=moved(model.examples.labels)),
        held_out={
            variant: each._replace(candidates=moved(each.candidates))
            for variant, each in model.held_out.items()
        },
    )


def settled(old: Commit, new: Commit, changes: Changes, also_stale: Iterable[str] = ()) -> Commit:
    """Bring everything that is derived from examples and rules in line with them."""
    if new.examples is not old.examples or len(new.categories) > len(old.categories):
        new = _retrained(old, new)
    totals = map(sum, zip(*map(msgspec.structs.astuple, (old.changes, changes)), strict=True))
    new = replace(new, changes=Changes(*totals))
    stale = {
        *old.rules_in_force.changed(new.rules_in_force),
        *new.categories[len(old.categories) :],
    }
    return with_thresholds(new, sorted(stale.union(also_stale) & new.numbers.keys()))


def _retrained(old: Commit, new: Commit) -> Commit:
    examples, size, slots = new.examples, len(new.categories), len(new.examples.ids)
    members = examples.labels.transposed(size)
    changed = ragged.changed_rows(
        ragged.padded(old.examples.labels, slots).transposed(size), members
    )
    summed = sum_examples(examples.counts, ragged.take(members, changed), len(new.dictionary))
    meta = ragged.replace_rows(old.statistics.meta_documents, changed, summed, size)
    training = examples.training(old.config, meta)
    added = examples.batch.span(len(old.examples.ids), slots)
    sources = {name: each.updated(training, changed, added) for name, each in old.sources.items()}
    held_out = {}
    for variant, (is_scored, candidates) in new.held_out.items():
        is_scored = np.pad(is_scored, (0, slots - len(is_scored))) & examples.is_document
        held_out[variant] = HeldOutEvidence(is_scored, ragged.padded(candidates, slots))
    return replace(new, statistics=training.statistics, sources=sources, held_out=held_out)
