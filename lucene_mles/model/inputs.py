"""The interface takes objects or the paths of files. This turns either into the object."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from lucene_mles.core.documents import Document
from lucene_mles.core.options import LINK_DIRECTIONS, LINK_MODELS, Options, one_of
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.errors import InputError
from lucene_mles.evidence.links.graph import Links, LinkSource
from lucene_mles.model.commit import Commit
from lucene_mles.model.examples import AnalysedBatch
from lucene_mles.model.link_fitting import LinkPlan
from lucene_mles.readers.categories import Categories
from lucene_mles.readers.corpus import read_corpus
from lucene_mles.readers.fields import Columns
from lucene_mles.readers.vocabularies import read_vocabulary
from lucene_mles.rules.files import RulesFile, read_rules
from lucene_mles.rules.rule_set import RuleSet

Location = str | os.PathLike[str]
Corpus = Location | Iterable[Document | AnalysedBatch]
RuleSource = RuleSet | RulesFile | Location


def documents_of(
    corpus: Corpus, target: Commit | Vocabulary, check: bool = True, need_labels: bool = True
) -> Iterable[Any]:
    """With the target's ids in place of names. `check` refuses a file's misread labels."""
    if isinstance(target, Vocabulary):
        categories, columns = Categories(target), Columns()
    else:
        categories = Categories(target.vocabulary, target.categories)
        columns = Columns(fields=target.examples.fields)
    if isinstance(corpus, str | os.PathLike):
        corpus = read_corpus(corpus, columns=columns, need_labels=need_labels)
    return categories.applied([corpus] if isinstance(corpus, Document) else corpus, check)


def rules_of(rules: RuleSource | None) -> tuple[RuleSet, str]:
    """With the name to use for them in messages."""
    if rules is None or isinstance(rules, RuleSet):
        return rules or RuleSet(), "The rules"
    if isinstance(rules, RulesFile):
        return rules.rules, rules.name
    return read_rules(rules), os.fspath(rules)


def vocabulary_of(vocab: Vocabulary | Location | None, language: str) -> Vocabulary:
    if isinstance(vocab, Vocabulary):
        vocab.check_depth("The vocabulary")
        return vocab
    return Vocabulary() if vocab is None else read_vocabulary(vocab, language)


def link_plan_of(
    links: LinkSource | None, link_model: str | None, direction: str
) -> LinkPlan | None:
    """Without `link_model`, both link models are fitted."""
    one_of(direction, LINK_DIRECTIONS, "link direction")
    if link_model is not None and one_of(link_model, LINK_MODELS, "link model") == "none":
        return None
    if links is None and link_model is None:
        return None
    return LinkPlan(
        _needed(links, link_model), [link_model] if link_model else LINK_MODELS[:2], direction
    )


def with_links(options: Options, links: LinkSource | None) -> Options:
    if options.link_model == "none" or (links is None and options.link_model is None):
        return options
    return replace(options, links=_needed(links, options.link_model))


def _needed(links: LinkSource | None, link_model: str | None) -> Links:
    if links is None:
        raise InputError(f'The link model "{link_model}" needs links: give `links=...`.')
    return Links.of(links)
