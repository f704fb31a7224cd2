"""A served model, and the commit of it that requests are answered from."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from pathlib import Path

from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import Text
from lucene_mles.core.options import Options, checked_options
from lucene_mles.errors import ConflictError, InputError
from lucene_mles.model import overview
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.results import Results
from lucene_mles.service import limits
from lucene_mles.service.drift import Drift
from lucene_mles.tuning.profile import CrossValidation

# A request within these bounds takes about a millisecond, less than a change of thread is worth.
QUICK_TEXTS = 64
QUICK_SCORES = 50_000
QUICK_HITS = 1_000
WARMING_TEXT = "Warming up, with words that need Lucene: xylographers' quokkas."


class ServedCommit:
    """A predictor, with what requests may ask of it and what they often ask about it."""

    def __init__(self, predictor: Predictor, path: Path, drift: Drift) -> None:
        self.predictor, self.version, self._drift = predictor, predictor.version, drift
        self.commit = commit = predictor.commit
        self.modified = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        self.info = overview.info(commit, path)
        self.languages = sorted({commit.config.language, *commit.vocabulary.languages})
        self.warm: set[tuple[str, bool]] = set()  # A method's first use builds its matrices.
        self.categories = cache(partial(overview.categories, commit))  # By method.
        self.cross_validation = cache(partial(CrossValidation, commit))

    @cached_property
    def summary(self) -> overview.Summary:
        return overview.summary(self.commit)

    def is_quick(self, texts: int, options: Options) -> bool:
        return (
            (options.method, options.ancestors) in self.warm
            and not (self.info.encoder and options.method == "blend")
            and texts <= QUICK_TEXTS
            and (texts - 1) * len(self.commit.categories) <= QUICK_SCORES
            and texts * (options.top or 1) <= QUICK_HITS
        )

    def classify(self, texts: Sequence[Text], options: Options) -> Results:
        """The predictor's answer, within the limits of one request."""
        if len(texts) > 1:
            limits.BATCH.check(len(texts), "The batch")
            limits.HITS.check(len(texts) * self.most_hits(options), "The batch")
        results = self.predictor.classify(texts, options)
        if texts:
            self.warm.add((options.method, options.ancestors))
            self._drift.notice(texts, results)
        return results

    def most_hits(self, options: Options) -> int:
        return min(options.top or 1, len(self.commit.categories))


class ServedModel:
    """Any thread may read `current`; a request reads it once, and so sees one whole commit."""

    def __init__(self, name: str, categorizer: Categorizer) -> None:
        self.name, self.categorizer = name, categorizer
        self.refreshing, self.drift = threading.Lock(), Drift()
        self.current = self._load({(checked_options().method, False)})

    def refresh(self) -> None:
        """Load and warm the newest commit, if it is new, and only then answer from it."""
        with self.refreshing:
            if self.categorizer.version != self.current.version:
                self.current = self._load(self.current.warm.copy())

    @contextmanager
    def editing(self, author: str) -> Iterator[Categorizer]:
        """One commit, which every request after the block will see."""
        try:
            with self.by_name(), self.categorizer.transaction(author=author):
                yield self.categorizer
        finally:
            self.refresh()

    @contextmanager
    def by_name(self) -> Iterator[None]:
        """Errors that a client is shown name the model, and not the server's directory."""
        try:
            yield
        except (ConflictError, InputError) as error:
            message = str(error).replace(str(self.categorizer.path.absolute()), self.name)
            raise type(error)(message) from error

    def _load(self, uses: set[tuple[str, bool]]) -> ServedCommit:
        current = ServedCommit(self.categorizer.predictor, self.categorizer.path, self.drift)
        for method, ancestors in uses:
            options = checked_options(method, 1, ancestors=ancestors)
            current.predictor.classify([WARMING_TEXT], options)
        current.warm = uses
        self.drift.follow(current.predictor)
        return current
