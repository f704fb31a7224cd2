"""Training a model. The result does not depend on the order of the documents."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import Document
from lucene_mles.core.options import Variant
from lucene_mles.core.progress import Progress
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.decision.methods import methods_of
from lucene_mles.decision.policy import NO_POLICY, Policy
from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.suitability import require_split
from lucene_mles.model import concepts
from lucene_mles.model.commit import Commit, Fit
from lucene_mles.model.examples import AnalysedBatch, ExampleReader, Examples
from lucene_mles.model.folds import assign_folds
from lucene_mles.model.held_out import with_all_thresholds
from lucene_mles.model.link_fitting import LinkPlan, fit_links
from lucene_mles.model.taxonomy import Taxonomy
from lucene_mles.model.unlabelled import look_unfinished
from lucene_mles.model.validation import cross_validate, fit_sources, shortlist_size, training_on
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
    examples, categories = _in_order(
        replace(reader.finish(), words=reader.words), reader.categories
    )
    if rules_origin is not None:
        require_split(examples.counts, examples.dictionary.terms, config.language)
    blank = np.flatnonzero(examples.is_document & (np.diff(examples.labels.indptr) == 0))
    is_unfinished = no_label == "unlabelled" or (
        no_label == "auto" and look_unfinished(examples, blank, config)
    )
    aside = blank if is_unfinished else blank[:0]
    if len(aside) and no_label == "auto" and len(categories) == 1:
        raise InputError(
            f'{len(aside):,} documents have no label, and look like those of "{categories[0]}". If '
            "they truly lack it, say so with `no_label='nowhere'`; if they are not labelled yet, "
            "with `no_label='unlabelled'`."
        )
    if len(aside):
        examples = examples.holding(examples.block(np.delete(np.arange(len(examples.ids)), aside)))
    taxonomy, size = Taxonomy(categories, vocabulary, config.language), len(categories)
    if rules_origin is not None:
        require_sound(problems_of(rules, rules_origin, taxonomy, config, examples.fields))
    if link_plan:
        link_plan.links.require_match(examples.slots)

    whole = training_on(config, examples.dictionary, examples.batch, examples.labels, size)
    sources = fit_sources(whole, lambda done: progress("Training", done, size))
    folds, shortlist = assign_folds(examples, size), shortlist_size(examples, size)
    calibrations, held_out = {}, {}
    for name, calibration, evidence in cross_validate(
        whole, methods_of(sources), folds, shortlist, progress
    ):
        calibrations[name], held_out[Variant(name)] = calibration, evidence
    fit = Fit(
        count - len(aside),
        size,
        len(examples.ids),
        datetime.now(UTC).isoformat(timespec="seconds"),
        shortlist,
        calibrations,
        len(aside),
    )
    model = Commit(taxonomy, examples, whole.statistics, sources, rules, fit, held_out, {})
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
