"""A served model, and the commit of it that requests are answered from."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from lucene_mles.answering.explanation import Explanation, explain
from lucene_mles.answering.pipeline import Pipeline
from lucene_mles.answering.results import Results
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.options import checked_options
from lucene_mles.errors import ConflictError
from lucene_mles.model import overview
from lucene_mles.model.inputs import texts_and_ids
from lucene_mles.model.snapshot import Snapshot
from lucene_mles.service import limits

# A request within these bounds takes about a millisecond, less than a change of thread is worth.
QUICK_TEXTS = 64
QUICK_SCORES = 50_000
QUICK_HITS = 1_000
FAVOURITES = 5
WARMING_TEXT = "Warming up, with words that need Lucene: xylographers' quokkas."


class Edition:
    """One commit. Unlike a `Categorizer`, it never stops to load a newer one."""

    def __init__(self, snapshot: Snapshot, version: str, path: Path) -> None:
        self.snapshot, self.version = snapshot, version
        self.modified = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        self.info = overview.info(snapshot, path)
        self.languages = sorted({snapshot.config.language, *snapshot.vocabulary.languages})
        self.warm: set[tuple[str, bool]] = set()  # A method's first use builds its matrices.
        self._categories: dict[str, list[overview.Category]] = {}

    def is_quick(self, texts: int, method: str, top: int | None, ancestors: bool = False) -> bool:
        return (
            (method, ancestors) in self.warm
            and texts <= QUICK_TEXTS
            and (texts - 1) * len(self.snapshot.categories) <= QUICK_SCORES
            and texts * (top or 1) <= QUICK_HITS
        )

    def classify(
        self, texts: list[str], method: str, top: int | None, ancestors: bool = False
    ) -> Results:
        if len(texts) > 1:
            limits.BATCH.check(len(texts), "The batch")
            limits.HITS.check(len(texts) * self._most_hits(top), "The batch")
        results = self._pipeline(method, top, ancestors).results(*texts_and_ids(texts, False), 1)
        if texts:
            self.warm.add((method, ancestors))
        return results

    def explain(
        self, texts: list[str], method: str, top: int | None, category: str | None = None
    ) -> list[list[Explanation]]:
        each = self._most_hits(top) if category is None else 1
        limits.EXPLANATIONS.check(len(texts) * each, "The request")
        pipeline = self._pipeline(method, top, False)
        return [explain(pipeline, text, "", category) for text in texts_and_ids(texts, False)[0]]

    def vetoes(self, text: str, method: str) -> list[Explanation]:
        """Of the categories that the words alone favour most, those that a rule vetoes."""
        model, pipeline = self.snapshot, self._pipeline(method, None, False)
        counts = model.counter.count([text])
        if not model.statistics.is_known.take(counts.terms, mode="clip").any():
            return []
        (raw,) = pipeline.scorer.raw_scores(counts, model.fit.parameters[method])
        best = [model.categories[number] for number in (-raw).argsort()[:FAVOURITES]]
        ruled = [id for id in best if id in model.rules_in_force.rules]
        explained = [explain(pipeline, text, "", id)[0] for id in ruled]
        return [why for why in explained if any(each.effect == "veto" for each in why.rules)]

    def categories(self, method: str) -> list[overview.Category]:
        if method not in self._categories:
            self._categories[method] = overview.categories(self.snapshot, method)
        return self._categories[method]

    def _most_hits(self, top: int | None) -> int:
        return min(top or 1, len(self.snapshot.categories))

    def _pipeline(self, method: str, top: int | None, ancestors: bool) -> Pipeline:
        options = checked_options(method, top, ancestors=ancestors)
        return Pipeline(self.snapshot, self.snapshot.scorers[method], options)


class ServedModel:
    """Any thread may read `edition`; a request reads it once, and so sees one whole commit."""

    def __init__(self, name: str, categorizer: Categorizer) -> None:
        self.name, self.categorizer = name, categorizer
        self.refreshing = threading.Lock()
        self.edition = self._load({(checked_options().method, False)})

    def refresh(self) -> None:
        """Load and warm the newest commit, if it is new, and only then answer from it."""
        with self.refreshing:
            if self.categorizer.version != self.edition.version:
                self.edition = self._load(self.edition.warm.copy())

    @contextmanager
    def editing(self) -> Iterator[Categorizer]:
        """One commit, which every request after the block will see."""
        try:
            with self.categorizer.transaction():
                yield self.categorizer
        except ConflictError as error:
            message = str(error).replace(str(self.categorizer.path.absolute()), self.name)
            raise ConflictError(message) from error
        finally:
            self.refresh()

    def _load(self, uses: set[tuple[str, bool]]) -> Edition:
        model = self.categorizer
        # In this order, a commit in between makes the version stale, and the next refresh mends it.
        version, snapshot = model.version, model.snapshot
        edition = Edition(snapshot, version, model.path)
        for method, ancestors in uses:
            edition.classify([WARMING_TEXT], method, 1, ancestors)
        return edition
