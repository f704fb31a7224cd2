"""Training a model. The result does not depend on the order of the documents."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import Document
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.terms import TermDictionary
from lucene_mles.model import concepts
from lucene_mles.model.examples import AnalysedBatch, ExampleReader, Examples
from lucene_mles.model.fitting import (
    Progress,
    blank_statistics,
    cross_validate,
    retrain,
    shortlist_size,
)
from lucene_mles.model.folds import assign_folds
from lucene_mles.model.link_fitting import LinkPlan, fit_links
from lucene_mles.model.out_of_fold import recut, shared_cuts
from lucene_mles.model.snapshot import Fit, Snapshot, Trial
from lucene_mles.rules.checking import check_rules
from lucene_mles.rules.rule_set import RuleSet
from lucene_mles.scoring.methods import scorers_for
from lucene_mles.scoring.selection import best_entries

STORED_CANDIDATES = 32  # Per held-out example and variant.


def train(
    documents: Iterable[Document | AnalysedBatch],
    config: IndexConfig,
    vocabulary: Vocabulary,
    rules: RuleSet,
    rules_origin: str | None,
    link_plan: LinkPlan | None,
    progress: Progress,
) -> Snapshot:
    """The rules are checked before the long work begins, unless they have no origin."""
    reader = ExampleReader(analyzer_for(config), TermDictionary(), [])
    parts, count = [], 0
    for part in reader.read(documents):
        parts.append(part)
        count += len(part.ids)
        progress("Reading", count, None)
    progress("Reading", count, count)
    parts += reader.read(concepts.seeds(vocabulary.concepts.values(), config.language))
    for concept in vocabulary.concepts.values():
        if not concept.retired:
            reader.category(concept.id)
    for id in rules.rules if rules_origin is None else ():
        reader.category(id)  # A rule outlives its category's last example.
    if not reader.categories:
        raise InputError(
            "There is nothing to learn: no document has a label, and there is no vocabulary."
        )
    examples = Examples.joined(parts)
    del parts
    examples, categories = _in_order(examples, reader.categories)
    if rules_origin is not None:
        require_sound_rules(rules, rules_origin, config, categories, vocabulary)
    if link_plan:
        link_plan.links.require_match(examples.slots)

    dictionary, size = reader.dictionary, len(categories)
    blank = blank_statistics(
        config, len(dictionary), len(examples.ids), examples.counts, examples.labels, size
    )
    folds, shortlist = assign_folds(examples, dictionary, size), shortlist_size(examples, size)
    held_out, parameters, evidence = cross_validate(blank, folds, shortlist, progress)
    statistics = retrain(blank, np.arange(size), lambda done: progress("Training", done, size))
    now = datetime.now(UTC).isoformat(timespec="seconds")
    fit = Fit(count, now, shortlist, parameters, held_out)
    trials = {
        method: _pruned(Trial(np.arange(len(held_out)), rows)) for method, rows in evidence.items()
    }
    model = Snapshot(
        dictionary,
        reader.words,
        categories,
        examples,
        scorers_for(statistics),
        vocabulary,
        rules,
        fit,
        trials,
        {},
    )
    if link_plan:
        linkage, linked_trials = fit_links(model, link_plan, folds, progress)
        model = replace(model, linkage=linkage, trials=trials | linked_trials)
    cuts = {variant: shared_cuts(model, variant, trial) for variant, trial in model.trials.items()}
    return recut(replace(model, cuts=cuts), categories)


def refit(model: Snapshot, link_plan: LinkPlan | None, progress: Progress) -> Snapshot:
    """Train afresh on the model's own examples, vocabulary, rules and, by default, links."""
    if (
        link_plan is None
        and model.linkage
        and model.linkage.graph.touching(model.examples.slots).ids
    ):
        link_plan = LinkPlan(model.linkage.graph, model.linkage.models, model.linkage.direction)
    return train(
        _stored_documents(model),
        model.config,
        model.vocabulary,
        model.rules,
        None,
        link_plan,
        progress,
    )


def require_sound_rules(
    rules: RuleSet,
    origin: str,
    config: IndexConfig,
    categories: Iterable[str],
    vocabulary: Vocabulary,
) -> None:
    names = {id: concept.name(config.language) for id, concept in vocabulary.concepts.items()}
    problems = check_rules(rules, analyzer_for(config), set(categories), origin, names)
    if errors := [problem.message for problem in problems if problem.is_error]:
        more = [f"... and {len(errors) - 20} more."] * (len(errors) > 20)
        raise InputError("\n".join(errors[:20] + more))


def _in_order(examples: Examples, categories: list[str]) -> tuple[Examples, list[str]]:
    """Examples and categories sorted by id."""
    order = sorted(range(len(categories)), key=categories.__getitem__)
    renumbered = np.argsort(order).astype(np.int32)[examples.labels.indices]
    examples = replace(examples, labels=examples.labels._replace(indices=renumbered))
    slots = sorted(range(len(examples.ids)), key=examples.ids.__getitem__)
    return examples.taken(np.array(slots, np.int64)), sorted(categories)


def _pruned(trial: Trial) -> Trial:
    candidates = trial.candidates
    return trial._replace(candidates=best_entries(candidates, STORED_CANDIDATES, -np.inf))


def _stored_documents(model: Snapshot) -> Iterator[Document | AnalysedBatch]:
    """An example that came as counts, without its text, goes back as counts."""
    examples, textless = model.examples, []
    for slot in np.flatnonzero(examples.is_document).tolist():
        if examples.packed_texts[slot]:
            yield model.document(slot)
        else:
            textless.append(slot)
    if textless:
        counts = ragged.take(examples.counts, np.array(textless))
        used, places = np.unique(counts.terms, return_inverse=True)
        terms = [model.dictionary.terms[term] for term in used.tolist()]
        yield AnalysedBatch(
            list(map(model.document, textless)), terms, counts._replace(terms=places)
        )
