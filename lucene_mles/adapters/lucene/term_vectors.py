"""Learning from and categorising documents of which only the term counts are left."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from lucene_mles.adapters.lucene.stored import Entry
from lucene_mles.adapters.tagger import Tagger, Tags
from lucene_mles.core.ragged import offsets
from lucene_mles.errors import InputError
from lucene_mles.evidence.source import Batch, LazyTexts
from lucene_mles.lucene.analysis.analyzer import Analyzer
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.model.examples import AnalysedBatch

# A stemmer leaves most of its own stems alone, but changes a third or more of plain words.
LEAST_STABLE_SHARE = 0.8

log = logging.getLogger("lucene_mles")


def analysed(entries: Sequence[Entry], analyzer: Analyzer | None = None) -> AnalysedBatch:
    """The order of the words is lost, so the most frequent terms stand in for the lead."""
    counters = [Counter(entry.terms) for entry in entries]
    if analyzer:
        _respell(counters, analyzer)
    vectors = [dict(counter.most_common()) for counter in counters]
    places: dict[str, int] = {}
    terms = [places.setdefault(term, len(places)) for vector in vectors for term in vector]
    counts = TermCounts(
        offsets(list(map(len, vectors))),
        np.array(terms, np.int32),
        np.array([count for vector in vectors for count in vector.values()], np.int32),
        np.zeros(len(terms), bool),
    )
    return AnalysedBatch([entry.document for entry in entries], list(places), counts)


def _respell(vectors: list[Counter[str]], analyzer: Analyzer) -> None:
    """A stock analyser leaves accents and dots that the model's takes off."""
    stock = list({term for vector in vectors for term in vector})
    pairs = zip(stock, analyzer.from_stock(stock), strict=True)
    changed = {theirs: ours for theirs, ours in pairs if theirs != ours}
    for vector in vectors:
        for term in [term for term in vector if term in changed]:
            vector[changed[term]] += vector.pop(term)


def compare_analysis(entry_batch: Sequence[Entry], analyzer: Analyzer, name: str) -> None:
    """Warn if the terms do not look like this analyser's. An index does not record its own."""
    words = list(islice(filter(str.isalpha, analysed(entry_batch).terms), 2000))
    again = analyzer.terms_of_each(words)
    stable = sum(terms == [word] for word, terms in zip(words, again, strict=True))
    if len(words) >= 100 and stable < LEAST_STABLE_SHARE * len(words):
        log.warning(
            "%s: its term vectors seem to come from another analyser than the model's, so many "
            "words will not match. Train with the index's `language=...` and `config=...`.",
            name,
        )


def tag_entries(tagger: Tagger, entries: Sequence[Entry]) -> list[Tags]:
    """For one of `uniform_batches`."""
    if entries[0].terms is None:
        return tagger.tag([entry.document for entry in entries])
    predictor, batch = tagger.predictor, analysed(entries, tagger.predictor.commit.analyzer)
    known = predictor.counter.dictionary.numbers
    numbers = [known.get(term, len(known) + place) for place, term in enumerate(batch.terms)]
    counts = batch.counts._replace(terms=np.array(numbers, np.int32)[batch.counts.terms])

    def lost_text(place: int) -> str:
        raise InputError(
            f"{entries[place].document.where}: only its term vector is stored, and an encoder, or "
            "a rule with a phrase, a prefix or an exact word, needs its text. Tag the source "
            "corpus instead, or use a model without those."
        )

    places = np.arange(len(entries))
    predictor.firings(Batch(counts, LazyTexts(lost_text, places)))
    if any(source.is_costly for source in predictor.commit.sources.values()):
        lost_text(0)
    # Parts of words can still be had from the terms.
    texts = LazyTexts(lambda place: " ".join(entries[place].terms or ()), places)
    return tagger.tags_of(predictor.classify_counted(Batch(counts, texts), tagger.options))
