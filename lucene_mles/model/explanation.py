"""Why a category was, or was not, assigned to a text."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import msgspec
import numpy as np

from lucene_mles.core.documents import Text, excerpt, text_of
from lucene_mles.core.options import Options, Variant
from lucene_mles.decision.hits import to_score
from lucene_mles.decision.methods import thresholding_of
from lucene_mles.evidence.links.linkage import Neighbour
from lucene_mles.evidence.shortlist import Shortlist, knows_any
from lucene_mles.evidence.source import Batch
from lucene_mles.model.examples import Examples
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.results import Results
from lucene_mles.rules.matcher import Finding

FAVOURITES = 5


class Word(msgspec.Struct, frozen=True, gc=False):
    """One term's part of the raw score, with its first spelling and all its places in the text."""

    text: str
    term: str
    contribution: float
    spans: list[tuple[int, int]]


class Similar(msgspec.Struct, frozen=True):
    """One of the category's examples that the text is near in meaning."""

    id: str
    excerpt: str
    similarity: float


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
    examples: list[Similar] = msgspec.field(default_factory=list)


def explain(
    predictor: Predictor,
    text: Text,
    options: Options,
    category: str | None = None,
    *,
    with_examples: bool = False,
) -> list[Explanation]:
    """For one category; else for the hits or, where there are none, for the nearest miss.

    `with_examples` is for those who may read the training texts.
    """
    predictor.admit([text], options)
    batch = predictor.batch([text])
    plain = replace(options, top=None, ancestors=False)
    answer = predictor.classify_counted(batch, plain)
    hits = answer.rows if options == plain else predictor.hits(batch, options)
    if category is not None:
        wanted = np.array([predictor.commit.taxonomy.number(category)])
    elif len(hits.categories):
        wanted = hits.categories
    else:
        wanted = predictor.hits(batch, replace(options, top=1, ancestors=False)).categories
    explainer = _Explainer(predictor, batch, options, wanted, answer)
    return [explainer.explain(number, with_examples) for number in wanted.tolist()]


def explain_vetoes(predictor: Predictor, text: Text, options: Options) -> list[Explanation]:
    """Of the categories that the words alone favour most, those that a rule vetoes."""
    model, batch = predictor.commit, predictor.batch([text])
    if not model.statistics.is_known.take(batch.counts.terms, mode="clip").any():
        return []
    best = (-predictor.raw_scores(text, options.method)).argsort()[:FAVOURITES].tolist()
    ruled = [at for at in best if model.categories[at] in model.rules_in_force.rules]
    answer = predictor.classify_counted(batch, replace(options, top=None, ancestors=False))
    explainer = _Explainer(predictor, batch, options, np.array(ruled, int), answer)
    explained = map(explainer.explain, ruled)
    return [why for why in explained if any(each.effect == "veto" for each in why.rules)]


class _Explainer:
    def __init__(
        self,
        predictor: Predictor,
        batch: Batch,
        options: Options,
        wanted: np.ndarray,
        answer: Results,
    ) -> None:
        """`answer` has the assigned categories, without ancestors."""
        self._predictor, self._batch, model = predictor, batch, predictor.commit
        self._text, size = text_of(batch.texts[0]), len(model.categories)
        self._assigned, self._review = answer.rows, answer.only().review
        self._options = options
        self._is_taught = predictor.is_taught(batch, options.method) is not None
        self._variant, self._around = predictor.variant(options), None
        candidates = predictor.evidence(batch, options.method, Shortlist.exactly(wanted, 1, size))
        if self._variant.link_model:
            around = predictor.neighbourhoods(batch.texts, options)
            if around.is_linked[0]:
                self._around = around
                candidates = predictor.with_links(candidates, self._variant, around)
            else:
                self._variant = Variant(options.method)
        self._has_evidence = bool(knows_any(*batch.counts[:2], model.statistics.is_known)[0])
        if not self._has_evidence:  # Parts of words, or meaning, may still say something.
            best = Shortlist.best(1, model.statistics.sizes == 0, 1)
            self._has_evidence = len(predictor.evidence(batch, options.method, best).indices) > 0
        firings = predictor.firings(batch)
        self._log_boosts = dict(
            zip(firings.categories.tolist(), firings.log_boosts.tolist(), strict=True)
        )
        hits = predictor.decide(candidates, self._variant, firings, size)
        self._scores = dict(zip(hits.categories.tolist(), hits.scores.tolist(), strict=True))
        self._spans: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for token in model.analyzer.tokens(batch.texts[0]):
            self._spans[token.term].append((token.start, token.end))

    def explain(self, number: int, with_examples: bool = False) -> Explanation:
        model, variant = self._predictor.commit, self._variant
        id, thresholds = model.categories[number], model.thresholds[variant]
        method, calibration = (
            self._predictor.methods[variant.method],
            model.fit.calibrations[variant.method],
        )
        terms, others, spans, similar = method.explain(self._batch, number, calibration)
        scale = int(thresholding_of(variant).scale)
        level, strength = thresholds.levels[number], float(thresholds.strengths[number])
        deciding_level = level if self._is_taught else thresholds.assigning[number]
        threshold = to_score(deciding_level, level, strength > 0, scale)
        findings, neighbours = self._predictor.matcher.findings(self._batch.texts[0], id), []
        if self._around is not None and model.linkage is not None:
            neighbours = model.linkage.neighbours(variant.link_model, self._around, number)
        has_known_term = self._has_evidence
        score = (
            self._scores.get(number, 0.0) if has_known_term or number in self._log_boosts else 0.0
        )
        assigned = number in self._assigned.categories
        if not assigned and (narrower := self._narrower(number)):
            assigned, reason = True, f"it is broader than {narrower[0]}, which is assigned"
            score = max(score, narrower[1])
        elif (
            deciding := [each for each in findings if each.effect in ("veto", "include")]
        ) and assigned == (deciding[0].effect == "include"):
            reason = _rule_reason(deciding[0])
        elif not assigned and (deciding or score >= threshold) and (rival := self._rival(number)):
            reason = f"a text gets only one category, and {rival} comes first"
        elif self._review and self._review.id == id:
            reason = (
                f"it is the best guess, but its score {score:.3f} is too low for a precision of "
                f"{model.policy.precision}, so the text is for review"
            )
        elif not assigned and not model.statistics.sizes[number]:
            reason = "the category has no examples"
        elif not assigned and not has_known_term:
            reason = "the model knows no word of the text"
        elif not assigned and score >= threshold:
            reason = f"it is not among the text's {model.fit.shortlist} best candidates"
        else:
            relation = "reaches" if score >= threshold else "is below"
            digits = next((n for n in range(2, 7) if f"{score:.{n}f}" != f"{threshold:.{n}f}"), 2)
            reason = f"its score {score:.{digits}f} {relation} the threshold {threshold:.{digits}f}"
        return Explanation(
            id,
            model.taxonomy.names[number],
            str(variant),
            score,
            threshold,
            assigned,
            reason,
            sum(terms.values()) + sum(others.values()),
            self._words(terms, spans),
            others,
            findings,
            float(np.exp(min(strength * self._log_boosts.get(number, 0), 700))),
            neighbours,
            _similar(model.examples, similar) if with_examples else [],
        )

    def _rival(self, number: int) -> str | None:
        """Under a single-label policy, the name of the other category that was preferred."""
        model, best = self._predictor.commit, replace(self._options, top=1, ancestors=False)
        if not model.policy.single_label:
            return None
        first = [*self._assigned.categories, *self._predictor.hits(self._batch, best).categories]
        return next((model.taxonomy.names[at] for at in first[:1] if at != number), None)

    def _narrower(self, number: int) -> tuple[str, float] | None:
        """The name and score of the best assigned category that brings this one along."""
        taxonomy, (_, categories, scores, _) = self._predictor.commit.taxonomy, self._assigned
        for category, score in zip(categories.tolist(), scores.tolist(), strict=True):
            if self._options.ancestors and number in taxonomy.lineages.row(category)[0]:
                return taxonomy.names[category], score
        return None

    def _words(
        self, amounts: dict[str, float], own_spans: Mapping[str, list[tuple[int, int]]]
    ) -> list[Word]:
        words = []
        for term in sorted(amounts, key=amounts.__getitem__, reverse=True):
            if amounts[term]:
                spans = own_spans.get(term) or self._spans[term]
                written = self._text[slice(*spans[0])] if spans else term
                words.append(Word(written, term, amounts[term], spans))
        return words


def _similar(examples: Examples, similarities: Mapping[int, float]) -> list[Similar]:
    return [
        Similar(examples.ids[slot], excerpt(examples.document(slot).text), similarity)
        for slot, similarity in similarities.items()
        if examples.is_document[slot]
    ]


def _rule_reason(finding: Finding) -> str:
    if finding.key == "action":
        return "its rule rejects it always, or its concept is retired"
    if finding.key == "positive":
        return f"none of its positive terms occurs: {finding.term}"
    if finding.key == "require":
        return f"its rule requires {finding.term}"
    verb = "includes" if finding.effect == "include" else "vetoes"
    return f"its rule {verb} it, by {finding.key} = {finding.term}"
