import gc
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.metrics import accuracy_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer
from sklearn.utils import estimator_checks

from lucene_mles import MlesClassifier, MlesError


@pytest.fixture
def single(news):
    kept = [each for each in news if len(each.labels) == 1]
    return [each.text for each in kept], [each.labels[0] for each in kept]


def test_it_works_in_a_pipeline_under_cross_validation(single):
    lower = FunctionTransformer(lambda texts: [text.lower() for text in texts])
    scores = cross_val_score(
        make_pipeline(lower, MlesClassifier()), *single, cv=3, error_score="raise"
    )
    assert scores.mean() > 0.7


def test_an_indicator_matrix_gives_an_indicator_matrix(news):
    texts, y = (
        [each.text for each in news],
        MultiLabelBinarizer().fit_transform([each.labels for each in news]),
    )
    folds = KFold(3, shuffle=True, random_state=0)
    assert cross_val_score(MlesClassifier(), texts, y, cv=folds, scoring="f1_micro").mean() > 0.6


def test_label_lists_and_sparse_indicators_agree(news):
    texts, labels = [each.text for each in news], [each.labels for each in news]
    by_list = MlesClassifier(method="knn").fit(texts, labels)
    by_matrix = MlesClassifier(method="knn").fit(
        texts, csr_array(MultiLabelBinarizer().fit_transform(labels))
    )
    assert list(by_list.classes_[:2]) == ["energy", "farming"]
    np.testing.assert_allclose(by_list.predict_proba(texts), by_matrix.predict_proba(texts))


def test_single_label_probabilities_add_up_and_keep_the_classes_type(single):
    texts, labels = single
    numbers = np.unique(labels, return_inverse=True)[1] * 10
    fitted = MlesClassifier().fit(np.array(texts)[:, None], numbers)
    np.testing.assert_allclose(fitted.predict_proba(["wheat harvest", ""]).sum(axis=1), 1)
    assert fitted.predict(["wheat harvest"]).tolist() == [10]


def test_a_pickle_carries_the_model_and_each_copy_cleans_up(single):
    fitted = MlesClassifier().fit(*single)
    copy, path = pickle.loads(pickle.dumps(fitted)), fitted.model_.path
    with pytest.raises(NotFittedError):
        clone(fitted).predict(["wheat"])
    del fitted
    gc.collect()
    assert not path.exists()
    assert copy.predict(["the striker scored a goal"]).tolist() == ["football"]


def test_vectors_are_refused():
    with pytest.raises(MlesError, match="raw texts"):
        MlesClassifier().fit(np.ones((4, 3)), [0, 1, 0, 1])


@pytest.mark.parametrize("as_table", [np.array, pd.DataFrame])
def test_one_column_of_classes_is_one_class_per_text(single, as_table):
    texts, labels = single
    column = as_table([[int(label == "farming")] for label in labels])
    with pytest.warns(DataConversionWarning):
        fitted = MlesClassifier().fit(texts, column)
    assert fitted.predict(["wheat harvest", "football match"]).tolist() == [1, 0]


def test_score_takes_each_form_of_y_that_fit_does(news):
    texts, labels = [each.text for each in news], [each.labels for each in news]
    matrix = MultiLabelBinarizer().fit_transform(labels)
    fitted = MlesClassifier().fit(texts[::2], labels[::2])
    wanted = accuracy_score(matrix, fitted.predict(texts))
    assert 0 < wanted < 1
    for y in (labels, pd.Series(labels), matrix, csr_array(matrix)):
        assert fitted.score(texts, y) == pytest.approx(wanted)


class OnWords(MlesClassifier):
    """scikit-learn's checks give numbers. This spells each row as a text of coarse steps."""

    def fit(self, X, y):
        return super().fit(spelt(X), y)

    def predict(self, X):
        return super().predict(spelt(X))

    def predict_proba(self, X):
        return super().predict_proba(spelt(X))


def spelt(X):
    rows = np.asarray(X).tolist()
    return [
        row
        if isinstance(row, str)
        else " ".join(f"c{at}v{round(2 * x) + 99}" for at, x in enumerate(row))
        for row in rows
    ]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "check",
    """
    estimator_cloneable estimator_repr no_attributes_set_in_init mixin_order valid_tag_types
    do_not_raise_errors_in_init_or_set_params parameters_default_constructible get_params_invariance
    set_params estimators_unfitted estimators_overwrite_params dont_overwrite_parameters
    estimators_fit_returns_self fit_score_takes_y pipeline_consistency estimators_pickle
    classifiers_classes classifiers_one_label classifiers_regression_target supervised_y_2d
    supervised_y_no_nan requires_y_none fit_idempotent fit_check_is_fitted dict_unchanged
    methods_sample_order_invariance methods_subset_invariance
    classifiers_multilabel_representation_invariance classifiers_multilabel_output_format_predict
    """.split(),
)
def test_scikit_learns_checks_that_apply_to_texts_pass(check):
    getattr(estimator_checks, f"check_{check}")("MlesClassifier", OnWords())
