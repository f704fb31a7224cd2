"""What a host needs to categorise with Lucene alone. `docs/plain-query.md` is the contract.

A term's frequency in a meta-document is its learned weight, as a signed 16-bit number. So the sum
of a query's frequencies, cut to 16 bits, is the sum of its weights, though no score is negative.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace

from lucene_mles.core import ragged
from lucene_mles.core.documents import text_of
from lucene_mles.core.options import Variant, checked_options
from lucene_mles.evidence import phrases
from lucene_mles.evidence.linear import source as linear
from lucene_mles.evidence.linear.source import Linear
from lucene_mles.evidence.phrases import Phrases
from lucene_mles.lucene.analysis.chain import Chain, Step, step
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.languages import FIXED
from lucene_mles.lucene.analysis.pieces import EDGE
from lucene_mles.lucene.analysis.recipe import chain_of
from lucene_mles.model.commit import Commit
from lucene_mles.rules import plain
from lucene_mles.rules.compiling import compile_each
from lucene_mles.rules.plain import PlainRule, plain_rule

TERMS, PIECES = "terms", ("words", "pairs", "triples")  # The fields of weights; pieces by kind.
NARROW, YES = "narrow", "yes"  # The field and the term that mark a narrow category.
RULES = "rules"  # The chain with which rules are parsed.
KEY = "lucene-mles.query."  # Starts the keys in the commit's user data.

MOST_TERMS = 100  # Of a query. With their pieces, they stay within Lucene's 1,024 clauses.
MOST_WEIGHTS = 30_000  # In a field, whose frequencies must add up to less than 2**31.
UNIT, HEAVIEST = 1 / 64, 8.0  # Of a weight.
ASSIGNED = 0.5  # The margin that scores 1.
LEAST_SCORE = 0.5
# A vector's usual length, for each square root of its text's terms.
TERM_LENGTH, PIECE_LENGTH = 1.41, 2.38
TERM_SHARE = 0.25  # Of the margin, where there are pieces too.
LIGHTEST_TERM, LIGHTEST_PIECE = 0.1, 0.07  # Lighter weights add postings, and no accuracy.
DOUBLING = 0.45  # The weight that about doubles the odds for a query of six terms.
# A category of short texts is narrow if it has so many examples, and so few of their words occur
# only once. A text of its own then seldom has new words, so it must know this share of a query's.
NARROW_EXAMPLES, NARROW_NOVELTY, NARROW_SHARE = 30, 0.13, 0.67
SAMPLE = 100

_spellings: WeakKeyDictionary[Phrases, dict[int, str]] = WeakKeyDictionary()


class Weighted(NamedTuple):
    """One field of a meta-document: places in `names`, and their frequencies."""

    names: Sequence[str]
    places: np.ndarray
    frequencies: np.ndarray


class PlainModel:
    """The plain query's part of a commit's meta-documents. `old` is a commit it was edited from."""

    def __init__(self, model: Commit, old: Commit | None = None) -> None:
        self._model, self._old = model, old

    def changed(self) -> np.ndarray:
        """The categories whose weights or rules differ from the old commit's."""
        old, new = self._old, self._model
        assert old is not None
        size, ruled = len(new.categories), old.rules_in_force.changed(new.rules_in_force)
        found = [np.array([new.numbers[id] for id in ruled if id in new.numbers], int)]
        before = _strengths(old)
        found.append(np.flatnonzero(before != _strengths(new)[: len(before)]))
        for name, source in new.sources.items():
            was = old.sources[name]
            if isinstance(source, Linear | Phrases) and source is not was:
                assert isinstance(was, Linear | Phrases)
                rows = ragged.padded(was.weights.rows, size)
                found.append(ragged.changed_rows(rows, source.weights.rows))
        return np.unique(np.concatenate(found))

    def rules(self, numbers: Sequence[int]) -> dict[str, PlainRule]:
        """Of those of these categories that have one, by id."""
        model = self._model
        rules = model.rules_in_force.only(model.categories[number] for number in numbers)
        return {id: plain_rule(each) for id, each in compile_each(rules, model.analyzer).items()}

    def weights(self, number: int, rule: PlainRule) -> dict[str, Weighted]:
        """By field. A rejected category has none, so even a host that skips rules never sees it."""
        if rule.veto == plain.REJECTED:
            return {}
        model, source, pieces = self._model, self._model.sources[Linear.name], self._phrases
        assert isinstance(source, Linear)
        terms, values = source.weights.rows.row(number)
        values = values * model.statistics.idf[terms] ** linear.IDF_POWER
        kept = (np.abs(values) >= LIGHTEST_TERM) & model.statistics.is_known[terms]
        names = list(map(model.dictionary.terms.__getitem__, terms[kept].tolist()))
        values = values[kept] * (TERM_SHARE if pieces else 1) / TERM_LENGTH
        if rule.boosts:
            summed = dict(zip(names, values.tolist(), strict=True))
            for term, times in rule.boosts.items():
                summed[term] = summed.get(term, 0) + times * DOUBLING * _strengths(model)[number]
            names, values = list(summed), np.array(list(summed.values()))
        fields = {TERMS: _quantised(names, values)}
        if pieces:
            places, values = pieces.weights.rows.row(number)
            keys, spelt = pieces.keys[places], self._spelt
            kinds = keys & np.uint64(3)
            values = values * pieces.idf[places] ** phrases.IDF_POWER * phrases.KIND_WEIGHTS[kinds]
            for kind, field in enumerate(PIECES):
                own = np.flatnonzero((kinds == kind) & (np.abs(values) >= LIGHTEST_PIECE))
                names = [spelt.get(key, "") for key in keys[own].tolist()]
                is_spelt = np.fromiter(map(bool, names), bool, len(names))  # Else it is unlearned.
                share = is_spelt * (1 - TERM_SHARE) / PIECE_LENGTH
                fields[field] = _quantised(names, values[own] * share)
            counts = model.statistics.meta_documents.row(number)[1]
            is_settled = (counts == 1).sum() < NARROW_NOVELTY * counts.sum()
            if is_settled and model.sizes[number] >= NARROW_EXAMPLES:
                fields[NARROW] = Weighted([YES], np.array([0]), np.array([1]))
        return fields

    def chains(self) -> dict[str, Chain]:
        """The analysis of each field of weights, of each that rules search, and of the rules."""
        return _chains(self._model.config, self._phrases is not None)

    def scale(self) -> tuple[float, int]:
        """A score is the sum x the first / sqrt(the query's characters, up to the second).

        Characters stand in for terms, which a search template cannot count.
        """
        examples = self._model.examples
        slots = np.flatnonzero(np.diff(examples.counts.indptr))
        sample = examples.batch.take(slots[:: len(slots) // SAMPLE + 1])
        sizes = np.array([len(text_of(text)) for text in sample.texts])
        counts = np.repeat(sizes > 0, np.diff(sample.counts.indptr)) * sample.counts.counts
        per_term = np.clip(sizes.sum() / counts.sum(), 1, 12) if counts.any() else 7
        return round(float(UNIT / ASSIGNED * per_term**0.5), 6), int(MOST_TERMS * per_term)

    def user_data(self) -> dict[str, str]:
        """As lines and tabs, since Java has no reader of JSON."""
        scale, longest = self.scale()
        data = {
            "fields": " ".join([TERMS, *(PIECES if self._phrases else ())]),
            "scale": f"{scale:f}",
            "longest": str(longest),
            "least": str(LEAST_SCORE),
            "share": str(NARROW_SHARE),
        }
        files: dict[tuple[str, ...], str] = {}
        for field, chain in self.chains().items():
            lines = []
            for kind, each in _steps(chain):
                named = {k: files.setdefault(v, f"{len(files)}.txt") for k, v in each.files.items()}
                pairs = (each.parameters | named).items()
                lines.append("\t".join([kind, each.name, *(x for pair in pairs for x in pair)]))
            data[f"analyzer.{field}"] = "\n".join(lines)
        data |= {f"file.{name}": "\n".join(lines) for lines, name in files.items()}
        return {KEY + key: value for key, value in data.items()}

    @property
    def _phrases(self) -> Phrases | None:
        source = self._model.sources.get(Phrases.name)
        return source if isinstance(source, Phrases) else None

    @cached_property
    def _spelt(self) -> dict[int, str]:
        """Each piece's letters by its key. An edit adds those of its new examples."""
        source, texts, old = self._phrases, self._model.examples.batch.texts, self._old
        assert source is not None
        known, first = {}, 0
        if old and isinstance(was := old.sources[source.name], Phrases) and was in _spellings:
            known, first = _spellings[was], len(old.examples.ids)
        known.update(source.splitter.spellings(texts[first:]))
        _spellings[source] = known
        return known


def _strengths(model: Commit) -> np.ndarray:
    return model.thresholds[Variant(checked_options().method)].strengths


def _quantised(names: Sequence[str], weights: np.ndarray) -> Weighted:
    units = np.rint(weights.clip(-HEAVIEST, HEAVIEST) / UNIT).astype(np.int16)
    places = np.flatnonzero(units)
    if len(places) > MOST_WEIGHTS:
        places = np.argsort(-np.abs(weights), kind="stable")[:MOST_WEIGHTS]
    return Weighted(names, places, units[places].view(np.uint16))


@cache
def _chains(config: IndexConfig, has_pieces: bool) -> dict[str, Chain]:
    def limited(chain: Chain, *filters: Step, most: int = MOST_TERMS) -> Chain:
        limit = step("limitTokenCount", maxTokenCount=str(most))
        return replace(chain, token_filters=(*chain.token_filters, *filters, limit))

    own = chain_of(config)
    stemmer = config.stemmer if config.language in FIXED else "none"
    unstemmed = replace(config, stemmer=stemmer, fold_accents=False, word_pairs=False)
    chains = {
        TERMS: limited(own),
        plain.TEXT: own,
        plain.WRITTEN: chain_of(unstemmed),
        plain.EXACT: Chain(own.char_filters, step("pattern", pattern=r"[^\p{L}\p{M}\p{N}]+")),
        RULES: plain.PARSING,
    }
    if has_pieces:
        words = chain_of(replace(config, stop_words=False, word_pairs=False))
        edged = step("patternReplace", pattern="^.+$", replacement=f"{EDGE}$0{EDGE}")
        triples = step("nGram", minGramSize="3", maxGramSize="3")
        pieces = (
            limited(words),
            limited(words, step("shingle", outputUnigrams="false")),
            limited(words, edged, triples, most=4 * MOST_TERMS),
        )
        chains |= zip(PIECES, pieces, strict=True)
    return chains


def _steps(chain: Chain) -> Iterator[tuple[str, Step]]:
    yield from (("charFilter", each) for each in chain.char_filters)
    yield "tokenizer", chain.tokenizer
    yield from (("tokenFilter", each) for each in chain.token_filters)
