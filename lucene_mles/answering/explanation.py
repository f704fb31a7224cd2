"""Why a category was, or was not, assigned to a text."""

from collections import defaultdict

import msgspec
import numpy as np

from lucene_mles.answering.pipeline import Pipeline
from lucene_mles.links.linkage import Neighbour
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.model.snapshot import policy_of
from lucene_mles.rules.matcher import Finding
from lucene_mles.scoring.decision import to_score
from lucene_mles.scoring.shortlist import Shortlist


class Word(msgspec.Struct, frozen=True):
    """One term's part of the raw score, with its first spelling and all its places in the text."""

    text: str
    term: str
    contribution: float
    spans: list[tuple[int, int]]


class Explanation(msgspec.Struct, frozen=True):
    """`raw` is the sum of the words' contributions and `others`. `threshold` is on `score`'s scale.

    `boost` is the rules' factor on the share of the best score, or on the odds.
    """

    id: str
    label: str
    method: str
    score: float
    threshold: float
    assigned: bool
    reason: str
    raw: float
    words: list[Word]
    others: dict[str, float]
    rules: list[Finding]
    boost: float
    neighbours: list[Neighbour]


def explain(pipeline: Pipeline, text: str, id: str, category: str | None) -> list[Explanation]:
    """For one category; else for the hits or, where there are none, for the nearest miss."""
    model = pipeline.model
    hits = pipeline.run([text], [id])
    if category is not None:
        wanted = np.array([model.number(category)])
    elif len(hits.categories):
        wanted = hits.categories
    else:
        wanted = pipeline.with_top(1).run([text], [id]).categories
    explainer = _Explainer(pipeline, text, id, wanted)
    assigned = set(hits.categories[hits.assigned].tolist())
    return [explainer.explain(number, number in assigned) for number in wanted.tolist()]


class _Explainer:
    def __init__(self, pipeline: Pipeline, text: str, id: str, wanted: np.ndarray) -> None:
        self._pipeline, self._text, model = pipeline, text, pipeline.model
        self._counts: TermCounts = model.counter.count([text])
        self._parameters = model.fit.parameters[pipeline.scorer.name]
        (self._raw,) = pipeline.scorer.raw_scores(self._counts, self._parameters)
        self._variant, self._around = pipeline.scorer.name, None
        candidates = pipeline.evidence(
            self._counts, Shortlist.exactly(wanted, 1, len(model.categories))
        )
        if pipeline.linked and (around := pipeline.neighbourhoods([id])).is_linked[0]:
            self._variant, self._around = pipeline.linked, around
            candidates = pipeline.with_links(candidates, around)
        firings = pipeline.firings(self._counts, [text])
        self._log_boosts = dict(
            zip(firings.categories.tolist(), firings.log_boosts.tolist(), strict=True)
        )
        hits = pipeline.hits(self._variant, candidates, firings, len(model.categories))
        self._scores = dict(zip(hits.categories.tolist(), hits.scores.tolist(), strict=True))
        self._spans: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for token in model.analyzer.tokens(text):
            self._spans[token.term].append((token.start, token.end))

    def explain(self, number: int, assigned: bool) -> Explanation:
        model, scorer = self._pipeline.model, self._pipeline.scorer
        id, cuts = model.categories[number], model.cuts[self._variant]
        terms, amounts, others = scorer.contributions(self._counts, number, self._parameters)
        cut, strength = float(cuts.thresholds[number]), float(cuts.strengths[number])
        threshold = to_score(
            np.float32(cut), np.float32(cut), strength > 0, int(policy_of(self._variant).scale)
        )
        findings, neighbours = model.matcher.findings(self._text, id), []
        if self._around is not None and model.linkage is not None:
            neighbours = model.linkage.neighbours(
                self._variant.partition("+")[2], self._around, number
            )
        has_known_term = model.statistics.is_known.take(self._counts.terms, mode="clip").any()
        score = (
            self._scores.get(number, 0.0) if has_known_term or number in self._log_boosts else 0.0
        )
        if deciding := [each for each in findings if each.effect in ("veto", "include")]:
            reason = _rule_reason(deciding[0])
        elif not assigned and not model.statistics.sizes[number]:
            reason = "the category has no examples"
        elif not assigned and not has_known_term:
            reason = "the model knows no word of the text"
        elif not assigned and score >= threshold:
            reason = f"it is not among the text's {model.fit.shortlist} best candidates"
        else:
            relation = "reaches" if score >= threshold else "is below"
            reason = f"its score {score:.2f} {relation} the threshold {threshold:.2f}"
        return Explanation(
            id,
            model.names[number],
            self._variant,
            score,
            threshold,
            assigned,
            reason,
            float(self._raw[number]),
            self._words(terms, amounts),
            others,
            findings,
            float(np.exp(min(strength * self._log_boosts.get(number, 0), 700))),
            neighbours,
        )

    def _words(self, terms: np.ndarray, amounts: np.ndarray) -> list[Word]:
        words = []
        for at in np.argsort(-amounts, kind="stable").tolist():
            if amounts[at]:
                term = self._pipeline.model.dictionary.terms[terms[at]]
                spans = self._spans[term]
                written = self._text[slice(*spans[0])] if spans else term
                words.append(Word(written, term, float(amounts[at]), spans))
        return words


def _rule_reason(finding: Finding) -> str:
    if finding.key == "action":
        return "its rule rejects it always, or its concept is retired"
    if finding.key == "positive":
        return f"none of its positive terms occurs: {finding.term}"
    if finding.key == "require":
        return f"its rule requires {finding.term}"
    verb = "includes" if finding.effect == "include" else "vetoes"
    return f"its rule {verb} it, by {finding.key} = {finding.term}"
