"""Fitting the link models, on folds in which no held-out label is visible to any document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from lucene_mles.core import ragged
from lucene_mles.core.logistic import fit_logistic, log_loss
from lucene_mles.core.options import Variant
from lucene_mles.core.progress import Progress
from lucene_mles.core.ragged import Rows
from lucene_mles.decision.scut import best_cut
from lucene_mles.errors import InputError
from lucene_mles.evidence.links.graph import Links
from lucene_mles.evidence.links.linkage import (
    NEIGHBOURS,
    NETWORK,
    Linkage,
    LinkGain,
    combine,
    text_features,
)
from lucene_mles.evidence.links.neighbourhoods import Known, Neighbourhoods
from lucene_mles.evidence.links.neighbours import NeighbourWeights
from lucene_mles.model.commit import Commit, HeldOutEvidence
from lucene_mles.model.folds import NEVER

# `neighbours` is used only if it takes this share off the text's log loss, and this much in all.
LEAST_GAIN_SHARE = 0.005
LEAST_GAIN = 20.0


class LinkPlan(NamedTuple):
    links: Links
    models: Sequence[str] = (NEIGHBOURS, NETWORK)
    direction: str = "in"


def fit_links(
    model: Commit, plan: LinkPlan, folds: np.ndarray, progress: Progress
) -> tuple[Linkage, dict[Variant, HeldOutEvidence]]:
    """`model.held_out` has each method's evidence for all the held-out examples."""
    progress("Fitting link models", 0, None)
    documents = np.flatnonzero(model.examples.is_document)
    blank = Linkage(plan.links.touching(model.examples.slots), plan.direction, None, None)
    if not len(blank.graph.sources):
        raise InputError(
            f"{plan.links.origin or 'The list of links'}: too little to fit link models on. "
            "They need a link to or from an example."
        )
    linkage, _ = _fit(model, blank, documents, plan.models)
    if (folds == NEVER).all():  # Nothing can show a gain.
        return linkage, {}
    is_linked, features = _held_out_features(model, linkage, folds, progress)
    rows, held_out = np.flatnonzero(is_linked), {}
    labels = ragged.take(model.examples.labels, rows)
    coefficients, gains = {}, {}
    for (method, _), text_alone in model.held_out.items():
        candidates = ragged.take(text_alone.candidates, rows)
        truth, text = (
            ragged.look_up(labels, candidates) > 0,
            text_features(candidates, model.statistics.sizes),
        )
        calibration = fit_logistic(text, truth, np.eye(text.shape[1])[0], 1)
        for link_model in linkage.models:
            links = ragged.look_up(ragged.take(features[link_model], rows), candidates)
            fitted = calibration
            if link_model == NEIGHBOURS:
                prior = np.pad(calibration, (0, links.shape[1]))
                fitted = fit_logistic(np.hstack([text, links]), truth, prior, 1)
            evidence, variant = (
                combine(link_model, text, links, fitted),
                Variant(method, link_model),
            )
            f1 = (
                best_cut(each, truth, len(labels.indices)).f1
                for each in (candidates.values, evidence)
            )
            gains[variant] = gain = LinkGain(*f1)
            before, after = (log_loss(each, truth) for each in (text @ calibration, evidence))
            is_surer = before - after > max(LEAST_GAIN_SHARE * before, LEAST_GAIN)
            if link_model == NETWORK or (is_surer and gain.linked > gain.text):
                coefficients[variant] = fitted
                by_slot = ragged.spread(candidates._replace(values=evidence), rows, len(folds))
                held_out[variant] = HeldOutEvidence(is_linked, by_slot)
    return replace(linkage, coefficients=coefficients, gains=gains), held_out


def _fit(
    model: Commit, base: Linkage, slots: np.ndarray, models: Sequence[str]
) -> tuple[Linkage, Known]:
    """On these examples alone. A network that `base` already has keeps its structure."""
    examples, size = model.examples, len(model.categories)
    ids = [examples.ids[slot] for slot in slots.tolist()]
    known = Known(base.graph, dict(zip(ids, slots.tolist(), strict=True)), examples.labels, size)
    around, labels = (
        Neighbourhoods.find(ids, base.graph, known),
        ragged.take(examples.labels, slots),
    )
    weights = network = None
    if NEIGHBOURS in models:
        weights = NeighbourWeights.fit(around, labels, len(base.graph.ids))
    if NETWORK in models:
        from lucene_mles.evidence.links.bayesian.learning import learn_network, refit_tables

        linked = around.linked_categories(base.direction)
        if base.network is None:
            network = learn_network(labels, linked, size)
        else:
            network = refit_tables(base.network, labels, linked)
    return replace(base, weights=weights, network=network), known


def _held_out_features(
    model: Commit, linkage: Linkage, folds: np.ndarray, progress: Progress
) -> tuple[np.ndarray, dict[str, Rows]]:
    """Which held-out examples have links; and the features of any method's candidates for them."""
    size = len(model.categories)
    pairs = sum(
        (
            own.candidates._replace(values=np.ones(len(own.candidates.indices), np.int8))
            .to_csr(size)
            .sorted_indices()
            for own in model.held_out.values()
        ),
        start=ragged.padded(Rows.of_sets([]), len(folds)).to_csr(size),
    )
    candidates = Rows.from_csr(pairs)
    is_linked = np.zeros(len(folds), bool)
    blocks: dict[str, list[Rows]] = {name: [] for name in linkage.models}
    run, slots = np.unique(folds[folds != NEVER]).tolist(), []
    for done, fold in enumerate(run):
        progress("Fitting link models", done, len(run))
        rest = np.flatnonzero(model.examples.is_document & (folds != fold))
        fitted, known = _fit(model, linkage, rest, linkage.models)
        slots.append(rows := np.flatnonzero(folds == fold))
        ids = [model.examples.ids[slot] for slot in rows.tolist()]
        around = Neighbourhoods.find(ids, linkage.graph, known)
        is_linked[rows] = around.is_linked
        asked = ragged.take(candidates, rows)
        for name in linkage.models:
            blocks[name].append(asked._replace(values=fitted.features(name, around, asked)))
    progress("Fitting link models", len(run), len(run))
    return is_linked, {
        name: ragged.spread(ragged.stack(each), np.concatenate(slots), len(folds))
        for name, each in blocks.items()
    }
