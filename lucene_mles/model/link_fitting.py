"""Fitting the link models, on folds in which no held-out label is visible to any document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from lucene_mles.core import ragged
from lucene_mles.core.ragged import Rows
from lucene_mles.errors import InputError
from lucene_mles.links.graph import Links
from lucene_mles.links.linkage import NEIGHBOURS, NETWORK, Linkage, LinkGain, combine, text_features
from lucene_mles.links.neighbourhoods import Known, Neighbourhoods
from lucene_mles.links.neighbours import NeighbourWeights
from lucene_mles.model.fitting import Progress
from lucene_mles.model.snapshot import Snapshot, Trial
from lucene_mles.scoring.logistic import fit_logistic, log_loss
from lucene_mles.scoring.scut import best_cut

# `neighbours` is used only if it takes this share off the text's log loss, and this much in all.
LEAST_GAIN_SHARE = 0.005
LEAST_GAIN = 20.0


class LinkPlan(NamedTuple):
    links: Links
    models: Sequence[str] = (NEIGHBOURS, NETWORK)
    direction: str = "in"


def fit_links(
    model: Snapshot, plan: LinkPlan, folds: np.ndarray, progress: Progress
) -> tuple[Linkage, dict[str, Trial]]:
    """`model.trials` hold each method's evidence for all the held-out examples."""
    progress("Fitting link models", 0, None)
    documents = np.flatnonzero(model.examples.is_document)
    blank = Linkage(plan.links.touching(model.examples.slots), plan.direction, None, None)
    if not len(blank.graph.sources) or not len(model.fit.held_out):
        raise InputError(
            f"{plan.links.origin or 'The list of links'}: too little to fit link models on. "
            "They need a link to or from an example, and a category with two examples."
        )
    linkage, _ = _fit(model, blank, documents, plan.models)
    is_linked, features = _held_out_features(model, linkage, folds, progress)
    rows, trials = np.flatnonzero(is_linked), {}
    labels = ragged.take(model.examples.labels, model.fit.held_out[rows])
    coefficients, gains = {}, {}
    for method, trial in model.trials.items():
        candidates = ragged.take(trial.candidates, rows)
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
            evidence, variant = combine(link_model, text, links, fitted), f"{method}+{link_model}"
            f1 = (
                best_cut(each, truth, len(labels.indices)).f1
                for each in (candidates.values, evidence)
            )
            gains[variant] = gain = LinkGain(*f1)
            before, after = (log_loss(each, truth) for each in (text @ calibration, evidence))
            is_surer = before - after > max(LEAST_GAIN_SHARE * before, LEAST_GAIN)
            if link_model == NETWORK or (is_surer and gain.linked > gain.text):
                coefficients[variant] = fitted
                trials[variant] = Trial(rows, candidates._replace(values=evidence))
    return replace(linkage, coefficients=coefficients, gains=gains), trials


def _fit(
    model: Snapshot, base: Linkage, slots: np.ndarray, models: Sequence[str]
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
        from lucene_mles.links.bayesian.learning import learn_network, refit_tables

        linked = around.linked_categories(base.direction)
        if base.network is None:
            network = learn_network(labels, linked, size)
        else:
            network = refit_tables(base.network, labels, linked)
    return replace(base, weights=weights, network=network), known


def _held_out_features(
    model: Snapshot, linkage: Linkage, folds: np.ndarray, progress: Progress
) -> tuple[np.ndarray, dict[str, Rows]]:
    """Which held-out examples have links; and the features of any method's candidates for them."""
    held, size = model.fit.held_out, len(model.categories)
    asked = sum(
        (
            trial.candidates._replace(values=np.ones(len(trial.candidates.indices), np.int8))
            .to_csr(size)
            .sorted_indices()
            for trial in model.trials.values()
        ),
        start=ragged.padded(Rows.of_sets([]), len(held)).to_csr(size),
    )
    candidates = Rows.from_csr(asked)
    is_linked = np.zeros(len(held), bool)
    blocks: dict[str, list[np.ndarray]] = {name: [] for name in linkage.models}
    run = np.unique(folds[held]).tolist()
    for done, fold in enumerate(run):
        progress("Fitting link models", done, len(run))
        rest = np.flatnonzero(model.examples.is_document & (folds != fold))
        fitted, known = _fit(model, linkage, rest, linkage.models)
        rows = np.flatnonzero(folds[held] == fold)
        ids = [model.examples.ids[slot] for slot in held[rows].tolist()]
        around = Neighbourhoods.find(ids, linkage.graph, known)
        is_linked[rows] = around.is_linked
        for name in linkage.models:
            blocks[name].append(fitted.features(name, around, ragged.take(candidates, rows)))
    progress("Fitting link models", len(run), len(run))
    return is_linked, {
        name: candidates._replace(values=np.concatenate(each)) for name, each in blocks.items()
    }
