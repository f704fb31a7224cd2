"""Everything that one commit of a model holds."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.core.documents import Document
from lucene_mles.core.options import Variant
from lucene_mles.core.ragged import Rows
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.decision.policy import Policy
from lucene_mles.decision.thresholds import Thresholds
from lucene_mles.evidence.links.linkage import Linkage
from lucene_mles.evidence.method import Calibration
from lucene_mles.evidence.source import Source
from lucene_mles.evidence.statistics import Statistics
from lucene_mles.lucene.analysis.analyzer import Analyzer, analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.terms import TermDictionary
from lucene_mles.model import concepts
from lucene_mles.model.examples import Examples
from lucene_mles.model.taxonomy import Taxonomy
from lucene_mles.rules.rule_set import Rule, RuleSet


class Fit(msgspec.Struct, frozen=True):
    """What cross-validation chose, and when. While it is the same object, so are all numbers."""

    examples: int
    categories: int
    slots: int
    time: str
    shortlist: int
    calibrations: dict[str, Calibration]  # By method.
    set_aside: int = 0  # Documents that seemed not to have been labelled yet.


class HeldOutEvidence(NamedTuple):
    """One variant's evidence, before rules, from models that had not seen the example."""

    is_scored: np.ndarray  # By slot.
    candidates: Rows  # By slot.


class Changes(msgspec.Struct, frozen=True):
    """Since the last fit."""

    learned: int = 0
    forgotten: int = 0
    categories: int = 0


@dataclass(frozen=True, eq=False)
class Commit:
    """Immutable, so any thread may read it. Training and edits return a new one."""

    taxonomy: Taxonomy
    examples: Examples
    statistics: Statistics
    sources: dict[str, Source]
    rules: RuleSet
    fit: Fit
    held_out: dict[Variant, HeldOutEvidence]
    thresholds: dict[Variant, Thresholds]
    linkage: Linkage | None = None
    changes: Changes = field(default_factory=Changes)

    @property
    def config(self) -> IndexConfig:
        return self.statistics.config

    @property
    def analyzer(self) -> Analyzer:
        return analyzer_for(self.config)

    @property
    def dictionary(self) -> TermDictionary:
        return self.examples.dictionary

    @property
    def categories(self) -> list[str]:
        return self.taxonomy.ids

    @property
    def numbers(self) -> dict[str, int]:
        return self.taxonomy.numbers

    @property
    def vocabulary(self) -> Vocabulary:
        return self.taxonomy.vocabulary

    @property
    def policy(self) -> Policy:
        """Every variant's thresholds are under the same."""
        return self.thresholds[Variant("blend")].policy

    def with_taxonomy(self, ids: list[str], vocabulary: Vocabulary | None = None) -> "Commit":
        taxonomy = replace(self.taxonomy, ids=ids, vocabulary=vocabulary or self.vocabulary)
        return self if taxonomy == self.taxonomy else replace(self, taxonomy=taxonomy)

    def with_source(self, source: Source) -> "Commit":
        other = copy(self)  # Unlike `replace`, this keeps what is cached.
        vars(other)["sources"] = self.sources | {source.name: source}
        return other

    def document(self, slot: int) -> Document:
        document = self.examples.document(slot)
        document.labels = [self.categories[at] for at in self.examples.labels.row(slot)[0]]
        return document

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each category's examples, not counting its seed."""
        labels = self.examples.labels
        is_document = np.repeat(self.examples.is_document, np.diff(labels.indptr))
        return np.bincount(labels.indices[is_document], minlength=len(self.categories))

    @cached_property
    def rules_in_force(self) -> RuleSet:
        """A retired concept is rejected, and one with few examples is boosted by its names."""
        rules, sizes, numbers = dict(self.rules.rules), self.sizes.tolist(), self.numbers
        for id, concept in self.vocabulary.concepts.items():
            if id in numbers and concept.retired:
                rules[id] = Rule(action="reject")
            elif id in numbers and sizes[numbers[id]] < concepts.FEW_EXAMPLES:
                rule = concepts.name_rule(concept, self.taxonomy.language)
                if any(each.is_costly for each in self.sources.values()):
                    rule = msgspec.structs.replace(rule, strength=concepts.STRENGTH_BESIDE_ENCODER)
                if rule.relevant:
                    rules[id] = rules[id].merged(rule) if id in rules else rule
        return RuleSet(rules, self.rules.lists)
