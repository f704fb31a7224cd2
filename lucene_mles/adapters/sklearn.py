"""A scikit-learn classifier over raw texts, for `Pipeline`, `cross_val_score` and the like."""

import io
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import Document, clean_id
from lucene_mles.core.options import checked_options
from lucene_mles.core.ragged import row_numbers
from lucene_mles.errors import InputError
from lucene_mles.model.inputs import RuleSource


class MlesClassifier(ClassifierMixin, BaseEstimator):
    """`X` is texts. `y` is one class per text, an indicator matrix, or a list of labels per text.

    With one class per text, `predict` gives the best class; otherwise an indicator matrix whose
    columns are `classes_`. Rules name categories as `str(class)`. The model, `model_`, lives in a
    temporary directory, and travels inside a pickle of the estimator.
    """

    def __init__(
        self,
        method: str = "blend",
        language: str | None = None,
        config: Any = "default",
        rules: RuleSource | None = None,
    ) -> None:
        self.method = method
        self.language = language
        self.config = config
        self.rules = rules

    def fit(self, X: Iterable[str], y: Any) -> Self:
        checked_options(self.method)
        texts, labels = _texts(X), self._read_targets(y)
        if len(texts) != len(labels):
            raise InputError(f"X has {len(texts):,} texts, but y has {len(labels):,} rows.")
        documents = [
            Document(f"{at:09}", *pair) for at, pair in enumerate(zip(texts, labels, strict=True))
        ]
        self.model_ = Categorizer.train(
            _scratch_directory(),
            documents,
            language=self.language,
            config=self.config,
            rules=self.rules,
        )
        self._own(self.model_)
        return self

    def predict(self, X: Iterable[str]) -> np.ndarray:
        check_is_fitted(self)
        if self.multi_label_:
            return self._matrix(X, None).astype(np.int64)
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """Texts x classes. With one class per text, rows add up to 1."""
        check_is_fitted(self)
        scores = self._matrix(X, len(self.classes_))
        if self.multi_label_:
            return scores
        scores += 1e-12 * self.class_counts_  # A text with no known word goes by the priors.
        return scores / scores.sum(axis=1, keepdims=True)

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> float:
        """The share of texts with exactly the right classes, for each form of `y`."""
        predicted, truth = self.predict(X).tolist(), _targets(y)
        if self.multi_label_:
            predicted = [set(self.classes_[np.flatnonzero(row)].tolist()) for row in predicted]
            is_matrix = _is_indicator(truth) and len(truth[0]) == len(self.classes_)
            truth = [set(self.classes_[np.flatnonzero(row)] if is_matrix else row) for row in truth]
        check_consistent_length(predicted, truth, sample_weight)
        is_right = [ours == theirs for ours, theirs in zip(predicted, truth, strict=True)]
        return float(np.average(is_right, weights=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "model_" in state:
            with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
                for name, file in self.model_.files().items():
                    archive.write(file, name)
            state["model_"] = packed.getvalue()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "model_" in state:
            zipfile.ZipFile(io.BytesIO(state["model_"])).extractall(path := _scratch_directory())
            self.model_ = Categorizer.open(path)
            self._own(self.model_)

    @staticmethod
    def _own(model: Categorizer) -> None:
        weakref.finalize(model, shutil.rmtree, model.path, ignore_errors=True)

    def _read_targets(self, y: Any) -> list[list[str]]:
        rows = _targets(y)
        self.multi_label_ = any(isinstance(row, list | tuple | set | frozenset) for row in rows)
        if not self.multi_label_:
            check_classification_targets(rows)
            self.classes_, self.class_counts_ = np.unique(rows, return_counts=True)
            return [[str(row)] for row in rows]
        if _is_indicator(rows):
            self.classes_ = np.arange(len(rows[0]))
            return [list(map(str, np.flatnonzero(row))) for row in rows]
        self.classes_ = np.unique([label for row in rows for label in row])
        return [list(map(str, row)) for row in rows]

    def _matrix(self, X: Iterable[str], top: int | None) -> np.ndarray:
        """The scores of the `top` best classes, or without `top` a 1 for each assigned one."""
        results = self.model_.classify_batch(_texts(X), method=self.method, top=top)
        places = {clean_id(str(each)): at for at, each in enumerate(self.classes_)}
        columns = np.array([places.get(id, len(places)) for id in results.ids], np.int64)
        matrix, hits = np.zeros((len(results), len(self.classes_) + 1)), results.rows
        matrix[row_numbers(hits.indptr), columns[hits.categories]] = hits.scores if top else 1
        return matrix[:, :-1]


def _targets(y: Any) -> list[Any]:
    """A class or a list for each text. As in scikit-learn, a table of one column has classes."""
    if y is None:
        raise InputError("MlesClassifier requires y to be passed, but the target y is None.")
    if sparse.issparse(y) or hasattr(y, "__array__"):
        y = y.toarray() if sparse.issparse(y) else np.asarray(y)
        y = (column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y).tolist()
    return [row.tolist() if isinstance(row, np.ndarray) else row for row in y]


def _is_indicator(rows: list[Any]) -> bool:
    widths = set(map(len, rows))
    return len(widths) == 1 and min(widths) > 1 and all(v in (0, 1) for row in rows for v in row)


def _texts(X: Any) -> list[str]:
    """From a list, an array, a Series or a table of one column."""
    if isinstance(X, str) or sparse.issparse(X) or getattr(X, "shape", (0,))[1:] not in ((), (1,)):
        raise InputError("X must be a sequence of raw texts; this classifier needs no vectorizer.")
    return np.asarray(X, object).ravel().tolist() if hasattr(X, "shape") else list(X)


def _scratch_directory() -> Path:
    return Path(tempfile.mkdtemp(prefix="mles-"))
