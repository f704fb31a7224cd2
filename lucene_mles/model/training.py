"""Training a model. The result does not depend on the order of the documents."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import Document, Text
from lucene_mles.core.options import Variant
from lucene_mles.core.progress import Progress
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.decision.policy import NO_POLICY, Policy
from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.suitability import require_split
from lucene_mles.model import concepts, fitting
from lucene_mles.model.commit import Commit, Fit
from lucene_mles.model.examples import AnalysedBatch, ExampleReader, Examples
from lucene_mles.model.held_out import with_all_thresholds
from lucene_mles.model.link_fitting import LinkPlan, fit_links
from lucene_mles.model.taxonomy import Taxonomy
from lucene_mles.model.unlabelled import not_labelled_yet, pooled, with_pool
from lucene_mles.rules.checking import Problem, check_rules
from lucene_mles.rules.rule_set import RuleSet


def train(
    documents: Iterable[Document | AnalysedBatch],
    config: IndexConfig,
    vocabulary: Vocabulary,
    rules: RuleSet,
    rules_origin: str | None,
    link_plan: LinkPlan | None,
    progress: Progress,
    fields: tuple[str, ...] = (),
    categories_kept: Iterable[str] = (),
    no_label: str = "nowhere",
    unlabelled: Iterable[Text] = (),
    settings: Mapping[str, Any] = {},
    policy: Policy = NO_POLICY,
) -> Commit:
    """The rules are checked before the long work begins, unless they have no origin."""
    reader = ExampleReader(analyzer_for(config), Examples(fields=fields), [])
    reader.read(documents, lambda count: progress("Reading", count, None))
    progress("Reading", count := reader.count, count)
    reader.read(concepts.seeds(vocabulary.concepts.values(), config.language))
    for concept in vocabulary.concepts.values():
        if not concept.retired:
            reader.category(concept.id)
    for id in categories_kept:
        reader.category(id)
    if not reader.categories:
        raise InputError(
            "There is nothing to learn: no document has a label, and there is no vocabulary."
        )
    examples = replace(reader.finish(), words=reader.words)
    examples, categories = _in_order(examples, reader.categories)
    if rules_origin is not None:
        require_split(examples.counts, examples.dictionary.terms, config.language)
    aside = not_labelled_yet(examples, categories, config, no_label)
    examples = with_pool(examples, aside, unlabelled, config)
    taxonomy, size = Taxonomy(categories, vocabulary, config.language), len(categories)
    if rules_origin is not None:
        require_sound(problems_of(rules, rules_origin, taxonomy, config, examples.fields))
    if link_plan:
        link_plan.links.require_match(examples.slots)

    examples, sources, folds, shortlist, validation = fitting.fit(
        examples, config, size, settings, progress
    )
    held_out = {Variant(name): each for name, each in validation.held_out.items()}
    fit = Fit(
        count - len(aside),
        size,
        len(examples.ids),
        datetime.now(UTC).isoformat(timespec="seconds"),
        shortlist,
        validation.calibrations,
        len(aside),
    )
    model = Commit(taxonomy, examples, sources["knn"].statistics, sources, rules, fit, held_out, {})
    if link_plan:
        linkage, linked = fit_links(model, link_plan, folds, progress)
        model = replace(model, linkage=linkage, held_out=held_out | linked)
    return with_all_thresholds(model, policy)


def refit(
    model: Commit, link_plan: LinkPlan | None, progress: Progress, keep_unused: bool = False
) -> Commit:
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
        model.examples.fields,
        model.numbers if keep_unused else model.rules.rules,  # A rule outlives its last example.
        unlabelled=pooled(model.examples),
        settings={name: source.setting for name, source in model.sources.items()},
        policy=model.policy,
    )


def problems_of(
    rules: RuleSet, origin: str, taxonomy: Taxonomy, config: IndexConfig, fields: tuple[str, ...]
) -> list[Problem]:
    names = dict(zip(taxonomy.ids, taxonomy.names, strict=True)) if rules.rules else {}
    return check_rules(rules, analyzer_for(config), taxonomy.numbers, origin, names, fields)


def require_sound(problems: list[Problem]) -> None:
    if errors := [problem.message for problem in problems if problem.is_error]:
        more = [f"... and {len(errors) - 20} more."] * (len(errors) > 20)
        raise InputError("\n".join(errors[:20] + more))


def _in_order(examples: Examples, categories: list[str]) -> tuple[Examples, list[str]]:
    """Examples and categories sorted by id."""
    order = sorted(range(len(categories)), key=categories.__getitem__)
    renumbered = np.argsort(order).astype(np.int32)[examples.labels.indices]
    examples = replace(examples, labels=examples.labels._replace(indices=renumbered))
    slots = sorted(range(len(examples.ids)), key=examples.ids.__getitem__)
    return examples.holding(examples.block(np.array(slots, np.int64))), sorted(categories)


def _stored_documents(model: Commit) -> Iterator[Document | AnalysedBatch]:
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
