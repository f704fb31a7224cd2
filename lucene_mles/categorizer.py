"""The Python interface: train, open, categorise, explain, evaluate and edit a model."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Self

from lucene_mles.core.documents import Text
from lucene_mles.core.options import NO_LABEL_MEANINGS, Options, checked_options, one_of
from lucene_mles.core.progress import Progress, no_progress
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.decision.policy import Policy, checked_policy
from lucene_mles.errors import InputError
from lucene_mles.evaluation.comparison import Comparison, compare
from lucene_mles.evaluation.evaluation import Evaluation
from lucene_mles.evidence.encoder.runtime import identify
from lucene_mles.evidence.links.bayesian.export import to_pgmpy
from lucene_mles.evidence.links.graph import LinkSource
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.analysis.config import IndexConfig, load_config
from lucene_mles.lucene.index.documents import IndexedDocument
from lucene_mles.model import (
    concepts,
    correcting,
    creating,
    editing,
    erasing,
    history,
    log,
    overview,
    postings,
    renaming,
    sources,
    store,
    teaching,
    training,
    versions,
)
from lucene_mles.model.checking import check_commit
from lucene_mles.model.commit import Commit
from lucene_mles.model.differences import Difference, difference
from lucene_mles.model.explanation import Explanation, explain
from lucene_mles.model.held_out import with_policy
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
from lucene_mles.model.log import Entry
from lucene_mles.model.lucene_engine import LuceneKnn
from lucene_mles.model.pending import Pending
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.results import Hits, Results
from lucene_mles.readers.corpus import read_corpus
from lucene_mles.rules.checking import Problem
from lucene_mles.rules.compiling import compile_each
from lucene_mles.rules.plain import plain_rule
from lucene_mles.rules.rule_set import Rule, RuleSet
from lucene_mles.tuning.audit import Suspect, audit
from lucene_mles.tuning.preview import Effect, preview_rules
from lucene_mles.tuning.queue import Pool, Question, queue
from lucene_mles.tuning.sheets import write_sheet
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
        encoder: Location | None = None,
        unlabelled: Location | Iterable[Text] = (),
        no_label: str = "auto",
        single_label: bool = False,
        precision: float | None = None,
        overwrite: bool = False,
        progress: Progress = no_progress,
        wait: float = WRITER_WAIT,
    ) -> Self:
        """Train on documents or a corpus file, a vocabulary, or both; and open the model."""
        one_of(no_label, NO_LABEL_MEANINGS, "meaning of no label")
        policy = checked_policy(single_label, precision)
        settings = load_config(config, language)
        vocabulary = vocabulary_of(vocab, settings.language)
        concepts.require_names(vocabulary, settings.language)
        settings = concepts.with_acronyms(settings, vocabulary)
        rule_set, origin = rules_of(rules)
        plan = link_plan_of(links, link_model, link_direction)
        examples = documents_of(documents, vocabulary)

        pool = read_corpus(unlabelled) if isinstance(unlabelled, str | PathLike) else unlabelled

        def build() -> Commit:
            return training.train(
                examples,
                settings,
                vocabulary,
                rule_set,
                origin,
                plan,
                progress,
                no_label=no_label,
                unlabelled=pool,
                settings={"encoder": identify(encoder) if encoder else None},
                policy=policy,
            )

        return cls(creating.create(Path(path), overwrite, wait, build))

    @classmethod
    def from_sources(
        cls,
        path: Location,
        folder: Location,
        *,
        overwrite: bool = False,
        progress: Progress = no_progress,
        wait: float = WRITER_WAIT,
    ) -> Self:
        """Train on what `export_sources` wrote, and open the model."""
        build = partial(sources.train_from, Path(folder), progress)
        return cls(creating.create(Path(path), overwrite, wait, build))

    @classmethod
    def open(cls, path: Location, *, version: str | None = None, wait: float = WRITER_WAIT) -> Self:
        """A `version`, or a path that ends in @VERSION, opens a kept version for reading.

        An edit waits up to `wait` seconds for another writer, then raises `ConflictError`.
        """
        home, named = versions.split_version(path)
        return cls(store.Store(home, wait, version=named if version is None else version))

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
    ) -> Hits:
        """The assigned categories, best first; or with `top`, the best whether assigned or not.

        Their `review` is the best guess of a text that misses the policy's precision, else None.
        To use `links`, pass a `Document`, whose id they refer to.
        """
        options = checked_options(method, top, engine, link_model, ancestors)
        return self._classify([text], with_links(options, links), 1).only()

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
        return explain(
            self.predictor, text, with_links(options, links), category, with_examples=True
        )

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

    def audit(self, count: int = 50) -> list[Suspect]:
        """The examples that are most probably labelled wrongly, worst first."""
        return audit(self.commit, count)

    def queue(
        self, pool: Pool, count: int = 100, *, progress: Progress = no_progress
    ) -> list[Question]:
        """The documents of a file or a stream whose labels would teach most, best first."""
        return queue(self.predictor, pool, count, progress)

    def write_sheet(self, path: Location, found: Sequence[Question] | Sequence[Suspect]) -> None:
        """Write a queue or an audit as a new CSV, TSV or xlsx file, to check and then `learn`."""
        write_sheet(path, self.commit, found)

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

    @property
    def policy(self) -> Policy:
        return self.commit.policy

    def network(self) -> "DiscreteBayesianNetwork":
        """The Bayesian network over links, as a pgmpy model."""
        return to_pgmpy(*overview.network(self.commit))

    def check_rules(self, rules: RuleSource, *, origin: str | None = None) -> list[Problem]:
        """The errors that would stop `set_rules`, and warnings."""
        model, (rule_set, source) = self.commit, rules_of(rules)
        context = model.taxonomy, model.config, model.examples.fields
        return training.problems_of(rule_set, origin or source, *context)

    def python_only(self, rules: RuleSource) -> dict[str, tuple[str, ...]]:
        """By category, the parts of these rules that a plain Lucene query leaves out, and why."""
        compiled = compile_each(rules_of(rules)[0], self.commit.analyzer)
        return {id: parts for id, each in compiled.items() if (parts := plain_rule(each).left_out)}

    def check(self) -> int:
        """Raise `ModelError` unless the commit on disk is sound. Returns the number of postings."""
        versions.require_one_commit(self._store.home)
        version = self.version if self._store.is_pinned else None
        with closing(versions.open_version(self._store.home, version)) as reader:
            log.read_log(reader)
            return check_commit(reader)

    def meta_documents(self) -> tuple[Predictor, list[IndexedDocument]]:
        """One commit, and its categories as they stand in the index, for another search engine."""
        with self._store.held() as opened:
            return opened.predictor, postings.meta_documents(opened.reader, opened.commit)

    def files(self) -> dict[str, Path]:
        """The files of this commit alone, by the names that they must have in a copy."""
        with self._store.held() as opened:
            return versions.files_of(self._store.home, opened.reader.version)

    # History

    def log(self) -> list[Entry]:
        """Every commit, newest first."""
        with self._store.held() as opened:
            return versions.log_of(opened.reader)

    @property
    def last_edit(self) -> Entry | None:
        """The entry of the last commit that was made through this object."""
        return self._store.committed

    def diff(self, new: "Categorizer") -> Difference:
        """The categories, rules, examples and settings in which `new` differs from this model."""
        return difference(self.commit, new.commit)

    def compare(
        self, new: "Categorizer", documents: Corpus, *, method: str | None = None, threads: int = 1
    ) -> Comparison:
        """The documents that `new` tags otherwise, and F1 for both if they have labels."""
        given = documents_of(documents, new.commit, check=False, need_labels=False)
        return compare(self.predictor, new.predictor, given, checked_options(method), threads)

    def export_sources(self, folder: Location) -> list[Path]:
        """Write examples, vocabulary, rules, links and settings as text, for `from_sources`."""
        return sources.export(self.commit, self._store.home, Path(folder))

    def rollback(self, version: str) -> None:
        """Make a new commit that answers exactly as that version did."""
        history.rollback(self._store, version)

    def promote(self, target: Location, *, force: bool = False) -> history.Promotion:
        """Make this state one commit of `target`, unless that would undo edits made there."""
        return history.promote(self._store, Path(target), force)

    # Edits

    def transaction(self, *, author: str | None = None) -> AbstractContextManager[None]:
        """This thread's edits in the block become one commit at its end, or none if it raises.

        The log names `author`, or else the system's user.
        """
        return self._store.transaction(author)

    def learn(
        self, documents: Corpus, *, no_label: str = "auto", progress: Progress = no_progress
    ) -> teaching.Lesson:
        """Add examples. A known id is replaced, and a new label becomes a category."""
        one_of(no_label, NO_LABEL_MEANINGS[:2], "meaning of no label")
        lessons = []

        def change(old: Pending, _: object) -> Pending:
            before, given = self._predictor_of(old.commit), documents_of(documents, old.commit)
            after, lesson = teaching.learn(before, given, no_label, progress)
            lessons.append(lesson)
            return replace(old, commit=after.commit, predictor=after)

        self._store.amend(change, log.LEARN)
        return lessons[0]

    def unlearn(self, ids: Iterable[str]) -> None:
        """Remove examples, as an edit that can be rolled back. `forget` erases them."""
        listed = [ids] if isinstance(ids, str) else ids
        self._store.edit(lambda model: editing.forget(model, listed), log.UNLEARN)

    def forget(self, ids: Iterable[str]) -> list[str]:
        """Erase examples from all the model's files. Returns the versions that went with them."""
        listed = [ids] if isinstance(ids, str) else ids
        done = self._store.amend(lambda old, at: erasing.forget(old, listed, at), log.FORGET)
        return sorted(done.erased_versions)

    def set_rules(self, rules: RuleSource, *, force: bool = False) -> None:
        """Replace all the rules with those of a file, a shipped set or a `RuleSet`.

        An exported file that would undo a later change raises `ConflictError`, unless `force`.
        """
        history.set_rules(self._store, rules, force)

    def set_rule(
        self, category: str, rule: Rule | None, *, expected: Rule | EllipsisType | None = ...
    ) -> None:
        """Set or remove one rule. With `expected`, only if that is still the category's rule."""
        self._store.edit(
            lambda model: editing.set_rule(model, category, rule, expected), "set rule"
        )

    def set_policy(self, *, single_label: bool = False, precision: float | None = None) -> None:
        """Replace the whole policy; with no argument, remove it. `summary()` shows the outcome."""
        policy = checked_policy(single_label, precision)

        def change(model: Commit) -> Commit:
            if policy == model.policy:
                return model
            edited = with_policy(model, policy)
            return correcting.carried_over(self._predictor_of(model), edited)

        self._store.edit(change, f"set policy: {policy}")

    def set_vocabulary(self, vocab: Vocabulary | Location) -> None:
        """Load a vocabulary, or a new edition of it. Categories keep their ids and training."""
        vocabulary = vocabulary_of(vocab, self.commit.config.language)
        self._store.edit(lambda model: editing.set_vocabulary(model, vocabulary), "load vocabulary")

    def add_category(self, id: str, name: str | None = None) -> None:
        self._store.edit(lambda model: editing.add_category(model, id, name), f"add {id}")

    def rename_category(self, old: str, new: str) -> None:
        self._store.edit(
            lambda model: editing.rename_category(model, old, new), f"rename {old} to {new}"
        )

    def name_category(self, id: str, name: str) -> None:
        """Change the name that it is shown by, and that is looked for in texts."""
        self._store.edit(lambda model: renaming.name_category(model, id, name), f"name {id}")

    def move_category(self, id: str, broader: Iterable[str] = ()) -> None:
        """Put it under these categories alone; with none, at the top."""
        parents = [broader] if isinstance(broader, str) else broader
        self._store.edit(lambda model: renaming.move_category(model, id, parents), f"move {id}")

    def merge_categories(self, source: str, target: str) -> None:
        self._store.edit(
            lambda model: editing.merge_categories(model, source, target),
            f"merge {source} into {target}",
        )

    def remove_category(self, id: str) -> None:
        self._store.edit(lambda model: editing.remove_category(model, id), f"remove {id}")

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
            return correcting.carried_over(self._predictor_of(model), refitted)

        self._store.edit(change, "refit")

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
