import json
from collections import Counter

import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.core.options import METHODS
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.errors import InputError


@pytest.mark.parametrize("method", METHODS)
def test_the_decisions_counted_are_those_of_classify(news_model, news, method):
    documents = [Document(each.id, each.text[:40], each.labels) for each in news]
    answers = news_model.classify_batch(documents, method=method)
    rows = news_model.evaluate(documents, method=method).categories
    assert +Counter({row.id: row.assigned for row in rows}) == Counter(
        hit.id for hits in answers for hit in hits
    )


def test_a_label_that_the_model_lacks_counts_as_missed(news_model, news):
    evaluation = news_model.evaluate([Document("1", news[0].text, [*news[0].labels, "opera"])])
    assert evaluation.unknown_labels == ["opera"]
    assert evaluation.measures.micro.recall == pytest.approx(1 - 1 / (len(news[0].labels) + 1))
    assert json.loads(json.dumps(evaluation.to_dict()))["hierarchical_f1"] is None


def test_a_removed_category_takes_no_part_in_accuracy(editable, news):
    editable.remove_category(
        next(each.id for each in editable.categories() if each.id not in news[0].labels)
    )
    evaluation = editable.evaluate([Document("1", "zzz", news[0].labels[:1])])
    assert evaluation.measures.micro.accuracy == pytest.approx(1 - 1 / len(editable.categories()))


def test_a_corpus_without_labels_is_refused(news_model):
    with pytest.raises(InputError, match="No document has a label"):
        news_model.evaluate([Document("1", "wheat")])


def test_hierarchical_f1_gives_a_sibling_half_the_credit(tmp_path):
    names = {"grain": (), "wheat": ("grain",), "barley": ("grain",)}
    concepts = {id: Concept(id, {"en": id}, broader=above) for id, above in names.items()}
    with Categorizer.train(tmp_path / "model", vocab=Vocabulary(concepts)) as model:
        evaluation = model.evaluate([Document("1", "barley", ["wheat"])], method="knn")
    assert (evaluation.measures.micro.f1, evaluation.hierarchical_f1) == (0, 0.5)
