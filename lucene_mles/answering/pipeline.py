"""The path of a batch: texts -> term counts -> rules -> scorer -> links -> thresholds -> hits."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lucene_mles.answering.results import Results
from lucene_mles.core import ragged
from lucene_mles.core.options import Options
from lucene_mles.core.parallel import in_parallel
from lucene_mles.core.ragged import Rows
from lucene_mles.errors import InputError
from lucene_mles.links.graph import Links, LinkSource
from lucene_mles.links.linkage import combine, text_features
from lucene_mles.links.neighbourhoods import Neighbourhoods
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.model.snapshot import Snapshot, policy_of
from lucene_mles.rules.matcher import Firings
from lucene_mles.scoring.decision import HitRows, decide
from lucene_mles.scoring.method import Scorer
from lucene_mles.scoring.shortlist import Exceptions, Shortlist

# A batch is cut into parts by its work, counted in characters.
WORK_PER_TEXT, LEAST_WORK, MOST_WORK = 500, 50_000, 700_000


class Pipeline(NamedTuple):
    """`linked` is the variant for documents with links, if the links are of any use."""

    model: Snapshot
    scorer: Scorer
    options: Options
    links: Links | None = None
    linked: str | None = None

    @classmethod
    def of(
        cls,
        model: Snapshot,
        scorer: Scorer,
        options: Options,
        links: LinkSource | None,
        ids: Sequence[str],
    ) -> "Pipeline":
        if links is None and options.link_model not in (None, "none"):
            raise InputError(
                f'The link model "{options.link_model}" needs links: give `links=...`.'
            )
        if links is None or options.link_model == "none":
            return cls(model, scorer, options)
        links = Links.of(links)
        links.require_match(model.examples.slots, set(ids))
        if model.linkage is None:
            raise InputError(
                "This model was trained without links. Fit it with `refit(links=...)`."
            )
        link_model = options.link_model or model.linkage.models[0]
        if link_model not in model.linkage.models:
            raise InputError(
                f'This model has no "{link_model}" link model. Fit it with `refit(links=...)`.'
            )
        variant = f"{scorer.name}+{link_model}"
        return cls(model, scorer, options, links, variant if variant in model.cuts else None)

    def results(self, texts: list[str], ids: Sequence[str], threads: int) -> Results:
        if len(texts) < 2:
            return Results(self.run(texts, ids), self.model.categories, self.model.names)
        parts = in_parallel(
            lambda at: self.run(texts[at], ids[at]), _parts(texts, threads), threads
        )
        return Results(ragged.stack(list(parts)), self.model.categories, self.model.names)

    def with_top(self, top: int | None) -> "Pipeline":
        return self._replace(options=replace(self.options, top=top))

    def run(self, texts: Sequence[str], ids: Sequence[str]) -> HitRows:
        """Without links, `ids` are not read."""
        return self.run_counted(self.model.counter.count(texts), texts, ids)

    def run_counted(self, counts: TermCounts, texts: Sequence[str], ids: Sequence[str]) -> HitRows:
        """`texts` are read only by rules that counts cannot settle."""
        model, top = self.model, self.options.top
        firings = self.firings(counts, texts)
        exceptions = Exceptions(firings.indptr, firings.categories, firings.verdicts)
        shortlist = Shortlist(max(model.fit.shortlist, top or 0), model.closed, exceptions)
        candidates = self.evidence(counts, shortlist)
        hits = self.hits(self.scorer.name, candidates, firings, top)
        if self.linked:
            around = self.neighbourhoods(ids)
            linked = self.hits(self.linked, self.with_links(candidates, around), firings, top)
            chosen = np.arange(counts.size) + counts.size * around.is_linked
            hits = ragged.take(ragged.stack([hits, linked]), chosen)
        return with_ancestors(hits, model.lineages) if self.options.ancestors else hits

    def firings(self, counts: TermCounts, texts: Sequence[str]) -> Firings:
        if self.model.rules_in_force.rules:
            return self.model.matcher.match(counts, texts)
        return _no_firings(len(counts.indptr))

    def evidence(self, counts: TermCounts, shortlist: Shortlist) -> Rows:
        ends, categories, features = self.scorer.candidates(counts, shortlist)
        parameters = self.model.fit.parameters[self.scorer.name]
        return Rows(ends, categories, self.scorer.finish(features, parameters))

    def neighbourhoods(self, ids: Sequence[str]) -> Neighbourhoods:
        assert self.links is not None
        return Neighbourhoods.find(ids, self.links, self.model.known_links)

    def with_links(self, candidates: Rows, around: Neighbourhoods) -> Rows:
        linkage = self.model.linkage
        assert linkage is not None
        assert self.linked is not None
        link_model = self.linked.partition("+")[2]
        text = text_features(candidates, self.model.statistics.sizes)
        links = linkage.features(link_model, around, candidates)
        return candidates._replace(
            values=combine(link_model, text, links, linkage.coefficients[self.linked])
        )

    def hits(self, variant: str, candidates: Rows, firings: Firings, top: int | None) -> HitRows:
        cuts, scale = self.model.cuts[variant], policy_of(variant).scale
        return decide(
            candidates, firings, self.model.closed, cuts.thresholds, cuts.strengths, scale, top
        )


@lru_cache(8)
def _no_firings(ends: int) -> Firings:
    return Firings(
        np.zeros(ends, np.int64), *(np.empty(0, each) for each in (np.int32, np.float32, np.int8))
    )


def _parts(texts: list[str], threads: int) -> list[slice]:
    """Of about equal work; small enough for the processor's cache, and several for each thread."""
    work = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + WORK_PER_TEXT)
    step = max(min(MOST_WORK, work[-1] // (4 * threads)), LEAST_WORK) if threads > 1 else MOST_WORK
    bounds = np.unique([0, *np.searchsorted(work, np.arange(step, work[-1], step)), len(texts)])
    return [slice(*each) for each in pairwise(bounds.tolist())]


def with_ancestors(hits: HitRows, lineages: Rows) -> HitRows:
    """Each hit's ancestors join it, with its score and decision unless theirs are higher."""
    lineages = ragged.take(lineages, hits.categories)
    source = ragged.row_numbers(lineages.indptr)
    texts, scores = ragged.row_numbers(hits.indptr)[source], hits.scores[source]
    pairs = texts.astype(np.int64) << 32 | lineages.indices
    order = np.lexsort((-scores, texts))
    order = order[np.sort(np.unique(pairs[order], return_index=True)[1])]
    assigned = np.isin(pairs[order], pairs[hits.assigned[source]])
    indptr = ragged.offsets(np.bincount(texts[order], minlength=hits.size))
    return HitRows(indptr, lineages.indices[order], scores[order], assigned)
