"""Suggested rules on Reuters, and a thesaurus's worth of rules."""

import shutil
import time
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import (
    DATA,
    Figure,
    documents,
    isolated,
    median_seconds,
    model_path,
)
from lucene_mles import Categorizer, Document
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.model.concepts import name_rule, seeds
from lucene_mles.readers.vocabularies import read_vocabulary
from lucene_mles.rules.rule_set import Rule, RuleSet
from lucene_mles.tuning.suggestion import suggest_rules, with_suggestions

CATEGORIES, TERMS = 7_000, 45_000  # The size of the paper's EUROVOC model.
FEW_RULES = 70
STORIES = 500


def run() -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        yield from suggestions(Path(folder))
        vocabulary = thesaurus()
        rules = name_rules(vocabulary)
        yield from size(Path(folder) / "thesaurus", vocabulary, rules)
        yield from growth(Path(folder) / "names", vocabulary, rules)


def suggestions(folder: Path) -> Iterator[Figure]:
    test = documents("reuters", "test")
    labelled = [each for each in test if each.labels]
    for method in ("knn", "blend"):
        with Categorizer.open(shutil.copytree(model_path("reuters"), folder / method)) as model:
            before = model.evaluate(test, method=method).measures.micro.f1
            start = time.perf_counter()
            suggested = suggest_rules(model.commit, method)
            elapsed = time.perf_counter() - start
            model.set_rules(with_suggestions(model.rules, suggested))
            after = model.evaluate(test, method=method).measures.micro.f1
            bep = model.evaluate(labelled, method=method).measures.per_category_bep
        name, least = f"Reuters {method}", 0.84 if method == "knn" else before - 0.002
        yield Figure(f"{name}: micro-F1 without rules", before)
        yield Figure(f"{name}: micro-F1 with suggested rules", after, at_least=least)
        yield Figure(f"{name}: per-category BEP with them, labelled stories (paper: .877)", bep)
        yield Figure(f"{name}: rules suggested", len(suggested))
        yield Figure(f"{name}: seconds to suggest", elapsed, at_most=60)


def size(path: Path, vocabulary: Vocabulary, rules: RuleSet) -> Iterator[Figure]:
    Categorizer.train(path, vocab=vocabulary, rules=rules).close()
    terms = sum(len(rule.relevant) for rule in rules.rules.values())
    yield Figure("Thesaurus: categories", len(rules.rules), at_least=CATEGORIES)
    yield Figure("Thesaurus: rule terms", terms, at_least=TERMS)
    yield Figure(
        "Thesaurus: seconds from opening to the first answer, Java's start included",
        isolated(load, path, stories()[0]),
        at_most=3,
    )
    with Categorizer.open(path) as model:
        milliseconds = 1000 * median_seconds(model.classify, stories())
    yield Figure("Thesaurus: median ms per first-seen story", milliseconds, at_most=2)


def growth(path: Path, vocabulary: Vocabulary, rules: RuleSet) -> Iterator[Figure]:
    """The same texts fire the same few rules, with and without all the others, made idle."""
    few = dict(islice(rules.rules.items(), FEW_RULES))
    idle = {
        id: Rule(relevant=tuple(f"zq{number}x{at}" for at in range(len(rule.relevant))))
        for number, (id, rule) in enumerate(rules.rules.items())
    }
    # Without a vocabulary, the model has no rules but those that are set.
    examples = [
        Document(seed.id, seed.contents, seed.labels)
        for seed in seeds(vocabulary.concepts.values(), "en")
    ]
    texts, times = stories(), []
    with Categorizer.train(path, examples) as model:
        for chosen in (few, idle | few):
            model.set_rules(RuleSet(chosen))
            model.classify_batch(texts)
            times.append(min(median_seconds(model.classify, texts) for _ in range(3)))
    yield Figure(
        f"Time per story with {CATEGORIES:,} rules over that with {FEW_RULES}, same matches",
        times[1] / times[0],
        at_most=1.25,
    )


def load(path: Path, text: str) -> float:
    start = time.perf_counter()
    with Categorizer.open(path) as model:
        model.classify(text)
        return time.perf_counter() - start


def stories() -> list[str]:
    return [each.text for each in documents("reuters", "test")[:STORIES]]


def thesaurus() -> Vocabulary:
    """STW, filled up with IPTC's Media Topics."""
    files = ("stw-skos.ttl.gz", "iptc-mediatopics.ttl.gz")
    concepts = chain.from_iterable(
        read_vocabulary(DATA / "vocab" / file, "en").concepts.values() for file in files
    )
    in_use = (concept for concept in concepts if not concept.retired)
    return Vocabulary({concept.id: concept for concept in islice(in_use, CATEGORIES)})


def name_rules(vocabulary: Vocabulary) -> RuleSet:
    """Every name in every language, then the longer words of those names, up to `TERMS`."""
    terms = {
        id: dict.fromkeys(
            term.replace(",", "").replace(";", "")  # In a rule that is typed, these are slips.
            for language in concept.names
            for term in name_rule(concept, language).relevant
            if len(term) > 4
        )
        for id, concept in vocabulary.concepts.items()
    }
    words = dict.fromkeys(
        (id, word)
        for id, names in terms.items()
        for word in " ".join(names).split()
        if len(word) > 5 and word.isalpha() and word not in names
    )
    for id, word in islice(words, TERMS - sum(map(len, terms.values()))):
        terms[id][word] = None
    return RuleSet({id: Rule(relevant=tuple(each)) for id, each in terms.items()})
