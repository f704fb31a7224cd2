"""The Python interface: train, open, categorise, explain, evaluate and edit a model."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Self

from lucene_mles.answering.explanation import Explanation, explain
from lucene_mles.answering.lucene_knn import LuceneKnn
from lucene_mles.answering.pipeline import Pipeline
from lucene_mles.answering.results import Hit, Results
from lucene_mles.core.documents import Document
from lucene_mles.core.options import Options, checked_options
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.errors import InputError
from lucene_mles.evaluation.evaluation import Evaluation
from lucene_mles.jvm import JavaObject
from lucene_mles.links.bayesian.export import to_pgmpy
from lucene_mles.links.graph import LinkSource
from lucene_mles.lucene.analysis.config import IndexConfig, load_config
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.model import editing, overview, store, training
from lucene_mles.model.checking import check_commit
from lucene_mles.model.fitting import Progress, no_progress
from lucene_mles.model.inputs import (
    Corpus,
    Location,
    RuleSource,
    documents_of,
    link_plan_of,
    rules_of,
    texts_and_ids,
    vocabulary_of,
)
from lucene_mles.model.snapshot import Snapshot
from lucene_mles.rules.checking import Problem, check_rules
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
        self._lucene_knn: tuple[Snapshot, LuceneKnn] | None = None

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
        overwrite: bool = False,
        progress: Progress = no_progress,
        wait: float = WRITER_WAIT,
    ) -> Self:
        """Train on documents or a corpus file, a vocabulary, or both; and open the model."""
        settings = load_config(config, language)
        vocabulary = vocabulary_of(vocab, settings.language)
        rule_set, origin = rules_of(rules)
        plan, examples = link_plan_of(links, link_model, link_direction), documents_of(documents)

        def build() -> Snapshot:
            return training.train(examples, settings, vocabulary, rule_set, origin, plan, progress)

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
        return self._store.version

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of the examples' text fields, beside the title and the contents."""
        return ()

    @property
    def snapshot(self) -> Snapshot:
        """The current commit in memory, for this package's own layers. Not a stable interface."""
        return self._store.current()

    # Answers

    def classify(
        self,
        text: str | Document,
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
        return self._classify([text], options, links, 1).hits()

    def classify_batch(
        self,
        texts: Iterable[str | Document],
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
        return self._classify(list(texts), options, links, threads)

    def explain(
        self,
        text: str | Document,
        category: str | None = None,
        *,
        method: str | None = None,
        top: int | None = None,
        links: LinkSource | None = None,
        link_model: str | None = None,
    ) -> list[Explanation]:
        """Why each hit of `classify`, or else the nearest miss; or why, or why not, `category`."""
        (plain,), ids = texts_and_ids([text], links is not None)
        options, model = checked_options(method, top, link_model=link_model), self.snapshot
        pipeline = Pipeline.of(model, model.scorers[options.method], options, links, ids)
        return explain(pipeline, plain, ids[0] if ids else "", category)

    def raw_scores(
        self, text: str | Document, *, method: str | None = None, engine: str = "compiled"
    ) -> dict[str, float]:
        """Every category's score before normalisation, rules, links and thresholds."""
        with self._pipeline(checked_options(method, engine=engine), None, []) as pipeline:
            model, scorer = pipeline.model, pipeline.scorer
            counts = model.counter.count(texts_and_ids([text], False)[0])
            (scores,) = scorer.raw_scores(counts, model.fit.parameters[scorer.name]).tolist()
        return {id: scores[number] for id, number in model.numbers.items()}

    def knn_query(self, text: str) -> tuple[JavaObject, JavaObject]:
        """The text's kNN query as a Lucene `Query`, and an `IndexSearcher` to run it with.

        Both are good until the model next changes.
        """
        with self._pipeline(checked_options(engine="lucene"), None, []) as pipeline:
            knn = pipeline.scorer
            assert isinstance(knn, LuceneKnn)
            return knn.lucene_queries(pipeline.model.counter.count([text]))[0], knn.searcher.lucene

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
        labelled = list(documents_of(documents))
        texts, ids = texts_and_ids(labelled, links is not None)
        with self._pipeline(
            checked_options(method, None, engine, link_model), links, ids
        ) as pipeline:
            return Evaluation.run(pipeline, labelled, texts, ids, threads)

    def test_rules(
        self, rules: RuleSource, documents: Corpus | None = None, *, method: str | None = None
    ) -> list[Effect]:
        """What `set_rules` would fix and break, on these documents or else out of fold."""
        labelled = None if documents is None else documents_of(documents)
        return preview_rules(
            self.snapshot, rules_of(rules)[0], checked_options(method).method, labelled
        )

    def suggest_rules(
        self, categories: Iterable[str] | None = None, *, method: str | None = None
    ) -> list[Suggestion]:
        """Rules that would mend cross-validation errors, each with its measured effect."""
        return suggest_rules(self.snapshot, checked_options(method).method, categories)

    # What the model holds

    def info(self) -> overview.Info:
        return overview.info(self.snapshot, self._store.home)

    def categories(self, *, method: str | None = None) -> list[overview.Category]:
        """With the method's cross-validated precision and recall."""
        return overview.categories(self.snapshot, checked_options(method).method)

    @property
    def rules(self) -> RuleSet:
        return self.snapshot.rules

    def network(self) -> "DiscreteBayesianNetwork":
        """The Bayesian network over links, as a pgmpy model."""
        return to_pgmpy(*self.snapshot.network())

    def check_rules(self, rules: RuleSource, *, origin: str | None = None) -> list[Problem]:
        """The errors that would stop `set_rules`, and warnings."""
        model, (rule_set, source) = self.snapshot, rules_of(rules)
        names = dict(zip(model.categories, model.names, strict=True))
        return check_rules(rule_set, model.analyzer, model.numbers, origin or source, names)

    def check(self) -> int:
        """Raise `ModelError` unless the commit on disk is sound. Returns the number of postings."""
        with closing(CommitReader(self._store.home)) as reader:
            return check_commit(reader)

    # Edits

    def transaction(self) -> AbstractContextManager[None]:
        """This thread's edits in the block become one commit at its end, or none if it raises."""
        return self._store.transaction()

    def learn(self, documents: Corpus) -> None:
        """Add examples. A known id is replaced, and a new label becomes a category."""
        self._store.edit(lambda model: editing.learn(model, documents_of(documents)))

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
        vocabulary = vocabulary_of(vocab, self.snapshot.config.language)
        self._store.edit(lambda model: editing.set_vocabulary(model, vocabulary))

    def add_category(self, id: str, name: str | None = None) -> None:
        self._store.edit(lambda model: editing.add_category(model, id, name))

    def rename_category(self, old: str, new: str) -> None:
        self._store.edit(lambda model: editing.rename_category(model, old, new))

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
        self._store.edit(lambda model: training.refit(model, plan, progress))

    def _classify(
        self,
        items: Sequence[str | Document],
        options: Options,
        links: LinkSource | None,
        threads: int,
    ) -> Results:
        texts, ids = texts_and_ids(items, links is not None)
        if options.engine == "compiled":  # A context manager would cost a short query 3%.
            model = self._store.current()
            pipeline = Pipeline.of(model, model.scorers[options.method], options, links, ids)
            return pipeline.results(texts, ids, threads)
        with self._pipeline(options, links, ids) as pipeline:
            return pipeline.results(texts, ids, 1)

    @contextmanager
    def _pipeline(
        self, options: Options, links: LinkSource | None, ids: Sequence[str]
    ) -> Iterator[Pipeline]:
        if options.engine == "compiled":
            model = self.snapshot
            yield Pipeline.of(model, model.scorers[options.method], options, links, ids)
            return
        with self._store.pinned() as (model, reader):
            if self._lucene_knn is None or self._lucene_knn[0] is not model:
                self._lucene_knn = model, LuceneKnn(model, reader)
            yield Pipeline.of(model, self._lucene_knn[1], options, links, ids)
