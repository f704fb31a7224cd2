"""The one answering path: texts -> counts -> rules -> method -> links -> thresholds -> hits."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from operator import call

import msgspec
import numpy as np

from lucene_mles.core import limits, ragged
from lucene_mles.core.documents import Document, Text, text_of
from lucene_mles.core.options import Options, Variant
from lucene_mles.core.parallel import in_parallel
from lucene_mles.core.ragged import Rows
from lucene_mles.decision.blend import Blend
from lucene_mles.decision.hits import HitRows, Verdicts, decide, with_ancestors
from lucene_mles.decision.methods import methods_of, thresholding_of
from lucene_mles.errors import InputError
from lucene_mles.evidence.corrections import Corrections
from lucene_mles.evidence.links.neighbourhoods import Known, Neighbourhoods
from lucene_mles.evidence.shortlist import Exceptions, Shortlist
from lucene_mles.evidence.source import Batch, Source
from lucene_mles.lucene.analysis.counter import TermCounter
from lucene_mles.model.commit import Commit
from lucene_mles.model.results import Results
from lucene_mles.rules.matcher import CompiledRules, Firings, Matcher, compile_rules

# A batch is cut into parts by its work, counted in characters.
WORK_PER_TEXT, LEAST_WORK, MOST_WORK = 500, 50_000, 6_000_000


class Predictor:
    """Answers from one commit, for every interface and any number of threads.

    It builds what it needs when it first needs it. `version` names the commit, once it is stored.
    """

    def __init__(self, commit: Commit, version: str = "") -> None:
        self.commit, self.version = commit, version
        self.methods = methods_of(commit.sources)
        self.has_review = commit.policy.precision is not None
        self._has_answered = False

    def classify(self, texts: Sequence[Text], options: Options, threads: int = 1) -> Results:
        sizes = self.admit(texts, options)
        if len(texts) < 2:
            return self.classify_counted(self.batch(texts), options)
        parts = in_parallel(
            lambda at: self._judged(self.batch(texts[at]), options), _parts(sizes, threads), threads
        )
        return self._results(ragged.stack(list(parts)), options)

    def classify_counted(self, batch: Batch, options: Options) -> Results:
        """The counts are by `counter.dictionary`. Texts are read only where counts will not do."""
        return self._results(self._judged(batch, options), options)

    def raw_scores(self, text: Text, method: str) -> np.ndarray:
        calibration = self.commit.fit.calibrations[method]
        return self.methods[method].raw_scores(self.batch([text]), calibration)[0]

    def admit(self, texts: Sequence[Text], options: Options) -> list[int]:
        """Raise unless these can be answered. Returns the texts' lengths."""
        for text in texts:
            if not isinstance(text, Text):
                raise InputError(f"A text is a str or a Document, not {type(text).__name__}.")
        sizes = list(map(len, map(text_of, texts)))
        if (longest := max(sizes, default=0)) > limits.DOCUMENT.value:
            text = texts[place := sizes.index(longest)]
            where = text.where if isinstance(text, Document) else f"Text {place + 1}"
            limits.DOCUMENT.check(longest, where)
        if options.links is not None:
            options.links.require_match(self.commit.examples.slots, set(_ids(texts)))
        return sizes

    def batch(self, texts: Sequence[Text]) -> Batch:
        return Batch(self.counter.count(texts), texts)

    def hits(self, batch: Batch, options: Options) -> HitRows:
        return self.classify_counted(batch, options).rows

    def _judged(self, batch: Batch, options: Options) -> Verdicts:
        """Only the shortlist can be assigned, so a deeper `top` changes no decision."""
        firings, size, top = self.firings(batch), self.commit.fit.shortlist, options.top
        hits = self._ranked(batch, options, firings, size, top and (top if top <= size else None))
        if top and top > size:
            ranked = self._ranked(batch, options, firings, top, top)
            verdicts = ragged.look_up(Rows(*hits[:2], hits.verdicts), Rows(*ranked[:3]))
            hits = ranked._replace(verdicts=verdicts)
        self._has_answered = True
        return hits

    def variant(self, options: Options) -> Variant:
        """For documents that have links. It has no link model if that showed no gain."""
        if options.links is None:
            return Variant(options.method)
        models = self.commit.linkage.models if self.commit.linkage else []
        link_model = options.link_model or next(iter(models), "")
        if link_model not in models:
            lack = f'has no "{link_model}" link model' if models else "was trained without links"
            raise InputError(f"This model {lack}. Fit it with `refit(links=...)`.")
        linked = Variant(options.method, link_model)
        return linked if linked in self.commit.thresholds else Variant(options.method)

    def firings(self, batch: Batch) -> Firings:
        if self.commit.rules_in_force.rules:
            return self.matcher.match(batch.counts, batch.texts)
        return _no_firings(len(batch.counts.indptr))

    def evidence(self, batch: Batch, name: str, shortlist: Shortlist) -> Rows:
        return self.methods[name].weigh(batch, shortlist, self.commit.fit.calibrations[name])

    def neighbourhoods(self, texts: Sequence[Text], options: Options) -> Neighbourhoods:
        linkage, examples = self.commit.linkage, self.commit.examples
        assert linkage is not None
        assert options.links is not None
        known = Known(linkage.graph, examples.slots, examples.labels, len(self.commit.categories))
        return Neighbourhoods.find(_ids(texts), options.links, known)

    def with_links(self, candidates: Rows, variant: Variant, around: Neighbourhoods) -> Rows:
        assert self.commit.linkage is not None
        return self.commit.linkage.rescored(
            variant, candidates, around, self.commit.statistics.sizes
        )

    def decide(
        self,
        candidates: Rows,
        variant: Variant,
        firings: Firings,
        top: int | None,
        is_taught: np.ndarray | None = None,
    ) -> Verdicts:
        """A person has already reviewed a text that was taught, so no precision holds it back."""
        own, scale = self.commit.thresholds[variant], thresholding_of(variant).scale
        judged = decide(candidates, firings, self._needs_rule, own, scale, top)
        if is_taught is None:
            return judged
        lenient = msgspec.structs.replace(own, precise=None)
        taught = decide(candidates, firings, self._needs_rule, lenient, scale, top)
        return _either(judged, taught, is_taught)

    def is_taught(self, batch: Batch, method: str) -> np.ndarray | None:
        """Which texts have just the terms of a correction; None if none does, or it is no matter.

        Stepping a correction up to a high threshold would lift other texts over it as well.
        """
        corrections = self.commit.sources.get(Corrections.name)
        if not self.has_review or method != Blend.name or not isinstance(corrections, Corrections):
            return None
        found = corrections.recognises(batch.counts)
        return found if found.any() else None

    def with_source(self, source: Source) -> "Predictor":
        """For the commit with this in place of its namesake."""
        if source is self.commit.sources[source.name]:
            return self
        other = copy(self)
        other.commit = self.commit.with_source(source)
        other.methods = methods_of(other.commit.sources)
        return other

    def take_over(self, old: "Predictor") -> None:
        """If `old` is in use, keep what it built that is still true, and build the rest now."""
        if not old._has_answered:
            return
        before, after, self._has_answered = old.commit, self.commit, True
        if (
            same_rules := after.config == before.config
            and after.rules_in_force == before.rules_in_force
        ):
            self._compiled = old._compiled
        same_words = after.examples.words is before.examples.words
        if same_words and self.counter.dictionary.terms == old.counter.dictionary.terms:
            self.counter = old.counter
            if same_rules and after.categories == before.categories:
                self.matcher = old.matcher
        self.counter.share_tables(old.counter)
        _ = self._needs_rule, after.taxonomy.names
        tasks: list[Callable[[], object]] = [partial(self.counter.count, [""])]
        for name, source in after.sources.items():
            if (was := before.sources.get(name, source)) is not source:
                tasks.append(partial(source.take_over, was, after.fit is before.fit))
        list(in_parallel(call, tasks))

    @cached_property
    def counter(self) -> TermCounter:
        """It also knows the rules' terms, which match even if no example has them."""
        dictionary = self.commit.dictionary.extended(self._compiled.terms)
        return TermCounter(self.commit.analyzer, dictionary, self.commit.examples.words)

    @cached_property
    def matcher(self) -> Matcher:
        numbers, size = self.commit.numbers, len(self.commit.categories)
        return Matcher(self._compiled, self.counter.dictionary, numbers, size)

    @cached_property
    def _compiled(self) -> CompiledRules:
        return compile_rules(self.commit.rules_in_force, self.commit.analyzer)

    @cached_property
    def _needs_rule(self) -> np.ndarray:
        """Categories that only a rule can make candidates."""
        return self.matcher.needs_rule | (self.commit.statistics.sizes == 0)

    def _ranked(
        self, batch: Batch, options: Options, firings: Firings, depth: int, top: int | None
    ) -> Verdicts:
        exceptions = Exceptions(firings.indptr, firings.categories, firings.verdicts)
        shortlist, variant = Shortlist(depth, self._needs_rule, exceptions), self.variant(options)
        candidates = self.evidence(batch, variant.method, shortlist)
        is_taught = self.is_taught(batch, variant.method)
        if not variant.link_model:
            return self.decide(candidates, variant, firings, top, is_taught)
        around = self.neighbourhoods(batch.texts, options)
        plain = self.decide(candidates, Variant(variant.method), firings, top, is_taught)
        rescored = self.with_links(candidates, variant, around)
        linked = self.decide(rescored, variant, firings, top, is_taught)
        return _either(plain, linked, around.is_linked)

    def _results(self, judged: Verdicts, options: Options) -> Results:
        taxonomy, hits, review = self.commit.taxonomy, judged.hits(), None
        if self.has_review:
            review = judged.for_review()
            hits = hits if options.top else ragged.keep(hits, hits.assigned)
        if options.ancestors:
            hits = with_ancestors(hits, taxonomy.lineages)
        return Results(hits, taxonomy.ids, taxonomy.names, review)


def _either(usual: Verdicts, other: Verdicts, is_other: np.ndarray) -> Verdicts:
    size = len(is_other)
    return ragged.take(ragged.stack([usual, other]), np.arange(size) + size * is_other)


def _ids(texts: Sequence[Text]) -> list[str]:
    ids = [text.id for text in texts if isinstance(text, Document)]
    if len(ids) < len(texts):
        raise InputError("Links refer to ids: pass Document(id, contents) in place of a bare text.")
    return ids


@lru_cache(8)
def _no_firings(ends: int) -> Firings:
    return Firings(
        np.zeros(ends, np.int64), *(np.empty(0, each) for each in (np.int32, np.float32, np.int8))
    )


def _parts(sizes: list[int], threads: int) -> list[slice]:
    """Of about equal work, two for each thread. In large ones, each step's tables stay cached."""
    work = np.cumsum(np.array(sizes) + WORK_PER_TEXT)
    step = max(min(MOST_WORK, work[-1] // (2 * threads)), LEAST_WORK) if threads > 1 else MOST_WORK
    bounds = np.unique([0, *np.searchsorted(work, np.arange(step, work[-1], step)), len(sizes)])
    return [slice(*each) for each in pairwise(bounds.tolist())]
