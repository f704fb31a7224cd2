"""What a model is being asked and answers, counted so that a change in either shows."""

import time
from collections import Counter, deque
from collections.abc import Sequence
from threading import Lock

import numpy as np

from lucene_mles.core.documents import Text, text_of
from lucene_mles.core.options import checked_options
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.results import Results

MOST_CATEGORIES = 200
OTHERS = ""  # No category has this id.
SCORE_BOUNDS = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0
TEXTS_SAMPLED = 3  # Between two looks.
CHARACTERS_SAMPLED = 5_000
REST = 50  # Times the CPU time that a sample took, before the next.


class Drift:
    """A request only leaves its answer here. The counting is done in bulk, by another thread.

    Tags are counted exactly. Scores and words come from a sample, which is read a second time.
    """

    def __init__(self) -> None:
        self.texts = self.untagged = self.words = self.unknown_words = 0
        self.tags: Counter[str] = Counter({OTHERS: 0})
        self.scores, self.score_sum = np.zeros(len(SCORE_BOUNDS), np.int64), 0.0
        self._answers: deque[Results] = deque(maxlen=100_000)
        self._sample: deque[Text] = deque(maxlen=TEXTS_SAMPLED)
        self._lock, self._due = Lock(), 0.0

    def notice(self, texts: Sequence[Text], results: Results) -> None:
        self._answers.append(results)
        self._sample.extend(texts)

    def follow(self, predictor: Predictor) -> None:
        """Give the largest categories counts of their own, while there is room. None loses it."""
        commit = predictor.commit
        with self._lock:
            for number in np.argsort(-commit.sizes, kind="stable")[:MOST_CATEGORIES].tolist():
                if len(self.tags) <= MOST_CATEGORIES:
                    self.tags[commit.categories[number]] += 0

    def count_tags(self) -> dict[str, int]:
        with self._lock:
            by_taxonomy: dict[int, list[Results]] = {}
            for _ in range(len(self._answers)):
                results = self._answers.popleft()
                by_taxonomy.setdefault(id(results.ids), []).append(results)
            for answers in by_taxonomy.values():
                ids, rows = answers[0].ids, zip(*(each.rows for each in answers), strict=True)
                ends, categories, _, assigned = map(np.concatenate, rows)
                sizes = np.diff(ends).clip(0)  # Where two answers meet, there is an empty row.
                tagged = np.unique(np.repeat(np.arange(len(sizes)), sizes)[assigned])
                self.texts += (texts := len(ends) - len(answers))
                self.untagged += texts - len(tagged)
                for number, count in Counter(categories[assigned].tolist()).items():
                    self.tags[ids[number] if ids[number] in self.tags else OTHERS] += count
            return dict(self.tags)

    def study_sample(self, predictor: Predictor) -> None:
        if time.monotonic() < self._due:
            return
        commit, start = predictor.commit, time.thread_time()
        for _ in range(len(self._sample)):
            text = text_of(self._sample.popleft())[:CHARACTERS_SAMPLED]
            best = predictor.classify([text], checked_options(top=1)).rows.scores.max(initial=0)
            self.scores[np.searchsorted(SCORE_BOUNDS, best)] += 1
            self.score_sum += float(best)
            numbers = list(map(commit.dictionary.numbers.get, commit.analyzer.terms(text)))
            known = commit.statistics.is_known[[each for each in numbers if each is not None]]
            self.words += len(numbers)
            self.unknown_words += len(numbers) - int(known.sum())
        self._due = time.monotonic() + REST * (time.thread_time() - start)
