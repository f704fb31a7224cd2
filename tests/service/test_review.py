from lucene_mles import Categorizer


def test_a_text_for_review_has_its_best_guess_and_one_that_belongs_nowhere_has_none(
    serve, news, tmp_path
):
    with Categorizer.train(tmp_path / "trained" / "strict", news, precision=0.99) as model:
        client = serve(model).anyone
    answer = client.post("/classify", json={"text": "wheat"}).json()
    assert (answer["categories"], answer["review"]["id"]) == ([], "farming")
    batch = {"documents": [{"text": "wheat"}, {"text": "quokka"}]}
    first, second = client.post("/classify-batch", json=batch).json()["results"]
    assert first["review"] == answer["review"]
    assert second == {"id": "2", "categories": []}
