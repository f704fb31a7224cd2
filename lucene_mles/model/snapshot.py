"""Everything that one commit holds, and what is derived from it on first use."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.core.documents import Document, clean_id
from lucene_mles.core.ragged import Rows
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.errors import InputError, NotFoundError, did_you_mean
from lucene_mles.links.bayesian.network import LinkNetwork
from lucene_mles.links.linkage import NEIGHBOURS, Linkage
from lucene_mles.links.neighbourhoods import Known
from lucene_mles.lucene.analysis.analyzer import Analyzer, analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.counter import TermCounter
from lucene_mles.lucene.analysis.terms import TermDictionary
from lucene_mles.lucene.analysis.word_table import Words
from lucene_mles.model import concepts
from lucene_mles.model.examples import Examples
from lucene_mles.rules.matcher import CompiledRules, Matcher, compile_rules
from lucene_mles.rules.rule_set import Rule, RuleSet
from lucene_mles.scoring.method import Scale, Scorer
from lucene_mles.scoring.methods import SCORERS
from lucene_mles.scoring.statistics import Statistics
from lucene_mles.scoring.thresholds import Cuts, Policy


class Fit(msgspec.Struct, frozen=True):
    """What cross-validation chose, and on what."""

    examples: int
    time: str
    shortlist: int
    parameters: dict[str, np.ndarray]  # By method.
    held_out: np.ndarray  # The slots of the examples that have out-of-fold scores.


class Trial(NamedTuple):
    """One variant's out-of-fold evidence, before rules, for `Fit.held_out[rows]`."""

    rows: np.ndarray
    candidates: Rows


class Changes(msgspec.Struct, frozen=True):
    """Since the last fit."""

    learned: int = 0
    forgotten: int = 0
    categories: int = 0


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Immutable, so any thread may read it. A variant is a method, or "method+link model".

    Until a refit, a category keeps its number; a removed one leaves the id "".
    """

    dictionary: TermDictionary
    words: Words
    categories: list[str]
    examples: Examples
    scorers: dict[str, Scorer]
    vocabulary: Vocabulary
    rules: RuleSet
    fit: Fit
    trials: dict[str, Trial]
    cuts: dict[str, Cuts]
    linkage: Linkage | None = None
    changes: Changes = field(default_factory=Changes)

    @cached_property
    def statistics(self) -> Statistics:
        return self.scorers["knn"].statistics

    @property
    def config(self) -> IndexConfig:
        return self.statistics.config

    @cached_property
    def analyzer(self) -> Analyzer:
        return analyzer_for(self.config)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {id: number for number, id in enumerate(self.categories) if id}

    def number(self, category: str) -> int:
        category = clean_id(category)
        if category not in self.numbers:
            hint = did_you_mean(category, self.numbers)
            raise NotFoundError(f'The model has no category "{category}".{hint}')
        return self.numbers[category]

    def document(self, slot: int) -> Document:
        labels = [self.categories[number] for number in self.examples.labels.row(slot)[0]]
        return Document(self.examples.ids[slot], self.examples.text(slot), labels)

    @cached_property
    def names(self) -> list[str]:
        known, language = self.vocabulary.concepts, self.config.language
        return [known[id].name(language) if id in known else id for id in self.categories]

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each category's examples, not counting its seed."""
        labels = self.examples.labels
        is_document = np.repeat(self.examples.is_document, np.diff(labels.indptr))
        return np.bincount(labels.indices[is_document], minlength=len(self.categories))

    @cached_property
    def lineages(self) -> Rows:
        """Each category, then those of its ancestors that are in use."""
        retired = {id for id, concept in self.vocabulary.concepts.items() if concept.retired}
        in_use = {id: number for id, number in self.numbers.items() if id not in retired}
        return Rows.of_sets(
            [
                [
                    number,
                    *(in_use[each] for each in self.vocabulary.ancestors(id) if each in in_use),
                ]
                for number, id in enumerate(self.categories)
            ]
        )

    @cached_property
    def vocabulary_rules(self) -> dict[str, Rule]:
        """A retired concept is rejected, and one with few examples is boosted by its names."""
        rules, sizes = {}, self.sizes.tolist() if self.vocabulary.concepts else []
        for id, concept in self.vocabulary.concepts.items():
            if id in self.numbers and concept.retired:
                rules[id] = Rule(action="reject")
            elif id in self.numbers and sizes[self.numbers[id]] < concepts.FEW_EXAMPLES:
                rule = concepts.name_rule(concept, self.config.language)
                rules |= {id: rule} if rule.relevant else {}
        return rules

    @cached_property
    def rules_in_force(self) -> RuleSet:
        rules = self.vocabulary_rules | self.rules.rules
        for id in self.vocabulary_rules.keys() & self.rules.rules.keys():
            own, implied = self.rules.rules[id], self.vocabulary_rules[id]
            rules[id] = implied if implied.action == "reject" else own.merged(implied)
        return RuleSet(rules, self.rules.lists)

    @cached_property
    def counter(self) -> TermCounter:
        """It also knows the rules' terms, which match even if no example has them."""
        dictionary = self.dictionary.extended(self._compiled.terms)
        return TermCounter(self.analyzer, dictionary, self.words)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self._compiled, self.counter.dictionary, self.numbers, len(self.categories))

    @cached_property
    def closed(self) -> np.ndarray:
        """Categories that only a rule can make candidates."""
        return self.matcher.closed | (self.statistics.sizes == 0)

    @cached_property
    def known_links(self) -> Known:
        assert self.linkage is not None
        examples = self.examples
        return Known(self.linkage.graph, examples.slots, examples.labels, len(self.categories))

    def network(self) -> tuple[LinkNetwork, list[str]]:
        """With a name for every category number, including those removed since it was learnt."""
        if self.linkage is None or self.linkage.network is None:
            raise InputError("This model has no Bayesian network. Fit one with `refit(links=...)`.")
        return self.linkage.network, [
            id or f"removed {at}" for at, id in enumerate(self.categories)
        ]

    @cached_property
    def _compiled(self) -> CompiledRules:
        return compile_rules(self.rules_in_force, self.analyzer)


@cache
def policy_of(variant: str) -> Policy:
    method, _, link_model = variant.partition("+")
    kind = SCORERS["blend" if link_model else method]
    if link_model and link_model != NEIGHBOURS:
        return Policy(Scale.ODDS, kind.default_threshold, SCORERS["nb"].shrinkage)
    return Policy(kind.scale, kind.default_threshold, kind.shrinkage)
