"""Random edits against a reference that keeps plain dictionaries and trains afresh."""

import random
from contextlib import nullcontext
from dataclasses import dataclass, field

import pytest
from msgspec.structs import replace

from lucene_mles import Categorizer, Document
from lucene_mles.core.options import METHODS
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.rules.rule_set import Rule, RuleSet
from tests.model.states import state, state_on_disk

WORDS = [f"w{number}" for number in range(1500)]
LABELS = [*"abcdefgh", "é|𠮷", "\ufeffa"]


@dataclass
class Reference:
    """Each edit is made here and on the model."""

    random: random.Random
    documents: dict = field(default_factory=dict)
    concepts: dict = field(default_factory=dict)
    rules: RuleSet = field(default_factory=RuleSet)
    categories: set = field(default_factory=set)

    def text(self):
        words = self.random.choices(WORDS[:30], k=self.random.randrange(8))
        return " ".join([*words[:2], "\n", *words[2:], *self.random.sample(WORDS, 2 * len(words))])

    def new_documents(self, count):
        ids = {f"d{self.random.randrange(150)}" for _ in range(count)}
        made = [
            Document(id, self.text(), self.random.sample(LABELS, self.random.randrange(4)))
            for id in sorted(ids)
        ]
        self.documents |= {each.id: each for each in made}
        self.categories |= {label for each in made for label in each.labels}
        return made

    def some(self, items, count=1):
        return self.random.sample(sorted(items), count)

    def unused(self):
        return f"new{self.random.getrandbits(40)}"

    def relabel(self, old, new):
        for id, each in self.documents.items():
            labels = [new if label == old else label for label in each.labels]
            self.documents[id] = Document(id, each.contents, labels)
        self.categories = (self.categories | {new}) - {old, ""}
        self.rules = self.rules.renamed(old, new) if new else self.rules.with_rule(old, None)
        return self.concepts.pop(old, None)

    def learn(self, model):
        model.learn(self.new_documents(self.random.choice([1, 1, 20])), no_label="nowhere")

    def forget(self, model):
        model.forget(ids := self.some(self.documents, 3))
        self.documents = {id: each for id, each in self.documents.items() if id not in ids}

    def add(self, model):
        model.add_category(id := self.unused(), name := self.random.choice(["", "w1 w2", "w1499"]))
        self.concepts[id] = Concept(id, {"": name} if name else {}, is_own=True)
        self.categories.add(id)

    def rename(self, model):
        free = set(LABELS) - self.categories - self.concepts.keys()
        (old,), (new,) = self.some(self.categories), self.some(free or [self.unused()])
        model.rename_category(old, new)
        if concept := self.relabel(old, new):
            self.concepts[new] = replace(concept, id=new)

    def merge(self, model):
        model.merge_categories(*(pair := self.some(self.categories, 2)))
        self.relabel(*pair)

    def remove(self, model):
        model.remove_category(*(gone := self.some(self.categories)))
        self.relabel(*gone, "")

    def rule(self, model):
        key, (category,) = self.random.choice(["positive", "relevant"]), self.some(self.categories)
        rule = self.random.choice([None, Rule(**{key: tuple(self.some(WORDS[:30], 2))})])
        model.set_rule(category, rule)
        self.rules = self.rules.with_rule(category, rule)

    def edition(self, model):
        new = {
            id: Concept(id, {"en": " ".join(self.some(WORDS[:40], 2))}, retired=place == 0)
            for place, id in enumerate(self.some({*LABELS, *self.concepts}, 6))
        }
        model.set_vocabulary(Vocabulary(new))
        used = {label for each in self.documents.values() for label in each.labels}
        dropped = self.concepts.keys() - new.keys()
        own = {id for id, concept in self.concepts.items() if concept.is_own}
        kept = dropped & (used | own | self.rules.rules.keys())
        self.concepts = new | {id: self.concepts[id] for id in kept}
        self.categories -= dropped - kept
        self.categories |= {id for id, concept in new.items() if not concept.retired}

    def edit(self, model):
        edits = [self.learn] * 3 + [self.forget, self.add, self.rename, self.rule, self.edition]
        self.random.choice(edits + [self.merge, self.remove] * (len(self.categories) > 3))(model)

    def train(self, path):
        documents = self.random.sample(list(self.documents.values()), len(self.documents))
        return Categorizer.train(
            path, documents, vocab=Vocabulary(self.concepts), no_label="nowhere", overwrite=True
        )


@pytest.mark.parametrize("seed", range(5))
def test_random_edits_score_as_a_fresh_model_does(seed, tmp_path):
    reference, path = Reference(random.Random(seed)), tmp_path / "model"
    model = Categorizer.train(path, reference.new_documents(90), no_label="nowhere")
    with Categorizer.open(path) as follower:
        for step in range(1, 19):
            count = reference.random.choice([1, 1, 4])
            with model.transaction() if count > 1 else nullcontext():
                for _ in range(count):
                    reference.edit(model)
            assert set(model.commit.numbers) == reference.categories
            assert model.rules == reference.rules
            if reference.random.random() < 0.5:
                assert state(follower) == state(model) == state_on_disk(path)
            if reference.random.random() < 0.2:
                model.close()
                model = Categorizer.open(path)
            if step % 6 == 0:
                assert model.check() > 0
                with reference.train(tmp_path / "fresh") as fresh:
                    _assert_same_scores(model, fresh, ("knn", "nb", "or-gate"), reference)
    with model:
        model.set_rules(RuleSet())
        model.refit()
        with reference.train(tmp_path / "fresh") as fresh:
            # The blend's own scores differ by what it takes for corrections to hold.
            _assert_same_scores(model, fresh, set(METHODS) - {"blend"}, reference)
            ours, theirs = (each.commit.fit.calibrations["blend"] for each in (model, fresh))
            assert ours == pytest.approx(theirs, abs=1e-2)
            assert set(model.commit.numbers) == set(fresh.commit.numbers)


def _assert_same_scores(model, fresh, methods, reference):
    for text in (reference.text() + " w1", reference.text() + " w2 w1499"):
        for method in methods:
            ours, expected = (each.raw_scores(text, method=method) for each in (model, fresh))
            assert {id: ours[id] for id in expected} == pytest.approx(expected, rel=1e-4, abs=1e-4)
