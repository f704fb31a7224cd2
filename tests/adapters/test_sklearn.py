import gc
import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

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
