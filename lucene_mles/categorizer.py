"""The Python interface: train, open, categorise, explain, evaluate and edit a model."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Self

from lucene_mles.core.documents import Text
from lucene_mles.core.options import NO_LABEL_MEANINGS, Options, checked_options, one_of
from lucene_mles.core.progress import Progress, no_progress
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.errors import InputError
from lucene_mles.evaluation.evaluation import Evaluation
from lucene_mles.evidence.links.bayesian.export import to_pgmpy
from lucene_mles.evidence.links.graph import LinkSource
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.analysis.config import IndexConfig, load_config
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.model import correcting, editing, overview, renaming, store, teaching, training
from lucene_mles.model.checking import check_commit
from lucene_mles.model.commit import Commit
from lucene_mles.model.explanation import Explanation, explain
from lucene_mles.model.inputs import (
    Corpus,
    Location,
    RuleSource,
    documents_of,
    link_plan_of,
    rules_of,
    vocabulary_of,
    with_links,
)
from lucene_mles.model.lucene_engine import LuceneKnn
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.results import Hit, Results
from lucene_mles.rules.checking import Problem
from lucene_mles.rules.rule_set import Rule, RuleSet
from lucene_mles.tuning.preview import Effect, preview_rules
from lucene_mles.tuning.suggestion import Suggestion, suggest_rules

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

WRITER_WAIT = 30.0


class Categorizer:
    """An open model. Any number of threads may share it; each call sees one whole commit.

    Every edit is durable when it returns, and other processes' edits are picked up unasked.
    """

    def __init__(self, opened: store.Store) -> None:
        self._store = opened

    @classmethod
    def train(
        cls,
        path: Location,
        documents: Corpus = (),
        *,
        language: str | None = None,
        config: IndexConfig | Location = "default",
        rules: RuleSource | None = None,
        vocab: Vocabulary | Location | None = None,
        links: LinkSource | None = None,
        link_model: str | None = None,
        link_direction: str = "in",
        no_label: str = "auto",
        overwrite: bool = False,
        progress: Progress = no_progress,
        wait: float = WRITER_WAIT,
    ) -> Self:
        """Train on documents or a corpus file, a vocabulary, or both; and open the model."""
        one_of(no_label, NO_LABEL_MEANINGS, "meaning of no label")
        settings = load_config(config, language)
        vocabulary = vocabulary_of(vocab, settings.language)
        rule_set, origin = rules_of(rules)
        plan = link_plan_of(links, link_model, link_direction)
        examples = documents_of(documents, vocabulary)

        def build() -> Commit:
            return training.train(
                examples, settings, vocabulary, rule_set, origin, plan, progress, no_label=no_label
            )

        return cls(store.create(Path(path), overwrite, wait, build))

    @classmethod
    def open(cls, path: Location, *, wait: float = WRITER_WAIT) -> Self:
        """An edit waits up to `wait` seconds for another writer, then raises `ConflictError`."""
        return cls(store.Store(Path(path), wait))

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def path(self) -> Path:
        return self._store.path

    @property
    def version(self) -> str:
        """Names the current commit, the same in every process."""
        return self.predictor.version

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of the examples' text fields, beside the title and the contents."""
        return self.commit.examples.fields

    @property
    def commit(self) -> Commit:
        return self.predictor.commit

    @property
    def predictor(self) -> Predictor:
        """The current commit's. Like `commit`, it is for this package's own layers."""
        return self._store.current()

    # Answers

    def classify(
        self,
        text: Text,
        *,
        method: str | None = None,
        top: int | None = None,
        engine: str = "compiled",
        links: LinkSource | None = None,
        link_model: str | None = None,
        ancestors: bool = False,
    ) -> list[Hit]:
        """The assigned categories, best first; or with `top`, the best whether assigned or not.

        To use `links`, pass a `Document`, whose id they refer to.
        """
        options = checked_options(method, top, engine, link_model, ancestors)
        return self._classify([text], with_links(options, links), 1).hits()

    def classify_batch(
        self,
        texts: Iterable[Text],
        *,
        method: str | None = None,
        top: int | None = None,
        threads: int = 1,
        engine: str = "compiled",
        links: LinkSource | None = None,
        link_model: str | None = None,
        ancestors: bool = False,
    ) -> Results:
        """`classify` for many texts, all from one commit."""
        if isinstance(texts, str):
            raise InputError("classify_batch takes a list of texts; for one text, call classify.")
        options = checked_options(method, top, engine, link_model, ancestors)
        return self._classify(list(texts), with_links(options, links), threads)

    def explain(
        self,
        text: Text,
        category: str | None = None,
        *,
        method: str | None = None,
        top: int | None = None,
        links: LinkSource | None = None,
        link_model: str | None = None,
        ancestors: bool = False,
    ) -> list[Explanation]:
        """Why each hit of `classify`, or else the nearest miss; or why, or why not, `category`."""
        options = checked_options(method, top, link_model=link_model, ancestors=ancestors)
        return explain(self.predictor, text, with_links(options, links), category)

    def raw_scores(
        self, text: Text, *, method: str | None = None, engine: str = "compiled"
    ) -> dict[str, float]:
        """Every category's score before normalisation, rules, links and thresholds."""
        options = checked_options(method, engine=engine)
        with self._engine(options) as predictor:
            predictor.admit([text], options)
            scores = predictor.raw_scores(text, options.method).tolist()
        return {id: scores[number] for id, number in predictor.commit.numbers.items()}

    def knn_query(self, text: str) -> tuple[JavaObject, JavaObject]:
        """The text's kNN query as a Lucene `Query`, and an `IndexSearcher` to run it with.

        Both are good until the model next changes.
        """
        with self._store.on_lucene() as predictor:
            knn = predictor.methods["knn"]
            assert isinstance(knn, LuceneKnn)
            return knn.lucene_queries(predictor.batch([text]).counts)[0], knn.searcher.lucene

    def evaluate(
        self,
        documents: Corpus,
        *,
        method: str | None = None,
        threads: int = 1,
        engine: str = "compiled",
        links: LinkSource | None = None,
        link_model: str | None = None,
    ) -> Evaluation:
        options = with_links(checked_options(method, None, engine, link_model), links)
        with self._engine(options) as predictor:
            return Evaluation.run(
                predictor, options, list(documents_of(documents, self.commit, check=False)), threads
            )

    def test_rules(
        self, rules: RuleSource, documents: Corpus | None = None, *, method: str | None = None
    ) -> list[Effect]:
        """What `set_rules` would fix and break, on these documents or else out of fold."""
        labelled = None if documents is None else documents_of(documents, self.commit, check=False)
        return preview_rules(
            self.commit, rules_of(rules)[0], checked_options(method).method, labelled
        )

    def suggest_rules(
        self, categories: Iterable[str] | None = None, *, method: str | None = None
    ) -> list[Suggestion]:
        """Rules that would mend cross-validation errors, each with its measured effect."""
        return suggest_rules(self.commit, checked_options(method).method, categories)

    # What the model holds

    def info(self) -> overview.Info:
        return overview.info(self.commit, self._store.home)

    def summary(self) -> overview.Summary:
        return overview.summary(self.commit)

    def categories(self, *, method: str | None = None) -> list[overview.Category]:
        """With the method's cross-validated precision and recall."""
        return overview.categories(self.commit, checked_options(method).method)

    @property
    def rules(self) -> RuleSet:
        return self.commit.rules

    def network(self) -> "DiscreteBayesianNetwork":
        """The Bayesian network over links, as a pgmpy model."""
        return to_pgmpy(*overview.network(self.commit))

    def check_rules(self, rules: RuleSource, *, origin: str | None = None) -> list[Problem]:
        """The errors that would stop `set_rules`, and warnings."""
        model, (rule_set, source) = self.commit, rules_of(rules)
        context = model.taxonomy, model.config, model.examples.fields
        return training.problems_of(rule_set, origin or source, *context)

    def check(self) -> int:
        """Raise `ModelError` unless the commit on disk is sound. Returns the number of postings."""
        with closing(CommitReader(self._store.home)) as reader:
            return check_commit(reader)

    # Edits

    def transaction(self) -> AbstractContextManager[None]:
        """This thread's edits in the block become one commit at its end, or none if it raises."""
        return self._store.transaction()

    def learn(
        self, documents: Corpus, *, no_label: str = "auto", progress: Progress = no_progress
    ) -> teaching.Lesson:
        """Add examples. A known id is replaced, and a new label becomes a category."""
        one_of(no_label, NO_LABEL_MEANINGS[:2], "meaning of no label")
        lessons = []

        def change(model: Commit) -> Commit:
            given = documents_of(documents, model)
            after, lesson = teaching.learn(self._predictor_of(model), given, no_label, progress)
            lessons.append(lesson)
            return after.commit

        self._store.edit(change)
        return lessons[0]

    def forget(self, ids: Iterable[str]) -> None:
        self._store.edit(
            lambda model: editing.forget(model, [ids] if isinstance(ids, str) else ids)
        )

    def set_rules(self, rules: RuleSource) -> None:
        """Replace all the rules with those of a file, a shipped set or a `RuleSet`."""
        rule_set, origin = rules_of(rules)
        self._store.edit(lambda model: editing.set_rules(model, rule_set, origin))

    def set_rule(
        self, category: str, rule: Rule | None, *, expected: Rule | EllipsisType | None = ...
    ) -> None:
        """Set or remove one rule. With `expected`, only if that is still the category's rule."""
        self._store.edit(lambda model: editing.set_rule(model, category, rule, expected))

    def set_vocabulary(self, vocab: Vocabulary | Location) -> None:
        """Load a vocabulary, or a new edition of it. Categories keep their ids and training."""
        vocabulary = vocabulary_of(vocab, self.commit.config.language)
        self._store.edit(lambda model: editing.set_vocabulary(model, vocabulary))

    def add_category(self, id: str, name: str | None = None) -> None:
        self._store.edit(lambda model: editing.add_category(model, id, name))

    def rename_category(self, old: str, new: str) -> None:
        self._store.edit(lambda model: editing.rename_category(model, old, new))

    def name_category(self, id: str, name: str) -> None:
        """Change the name that it is shown by, and that is looked for in texts."""
        self._store.edit(lambda model: renaming.name_category(model, id, name))

    def move_category(self, id: str, broader: Iterable[str] = ()) -> None:
        """Put it under these categories alone; with none, at the top."""
        parents = [broader] if isinstance(broader, str) else broader
        self._store.edit(lambda model: renaming.move_category(model, id, parents))

    def merge_categories(self, source: str, target: str) -> None:
        self._store.edit(lambda model: editing.merge_categories(model, source, target))

    def remove_category(self, id: str) -> None:
        self._store.edit(lambda model: editing.remove_category(model, id))

    def refit(
        self,
        *,
        links: LinkSource | None = None,
        link_model: str | None = None,
        link_direction: str = "in",
        progress: Progress = no_progress,
    ) -> None:
        """Train afresh on the stored examples, with the stored links unless others are given."""
        plan = link_plan_of(links, link_model, link_direction)

        def change(model: Commit) -> Commit:
            refitted = training.refit(model, plan, progress)
            return correcting.corrected(self._predictor_of(model), refitted, [], [], True).commit

        self._store.edit(change)

    def _predictor_of(self, model: Commit) -> Predictor:
        """In a transaction, the model may be ahead of the last commit."""
        return self.predictor if self.commit is model else Predictor(model)

    def _classify(self, texts: Sequence[Text], options: Options, threads: int) -> Results:
        if options.engine == "compiled":  # A context manager would cost a short query 3%.
            return self._store.current().classify(texts, options, threads)
        with self._store.on_lucene() as predictor:
            return predictor.classify(texts, options, threads)

    def _engine(self, options: Options) -> AbstractContextManager[Predictor]:
        is_compiled = options.engine == "compiled"
        return nullcontext(self.predictor) if is_compiled else self._store.on_lucene()
