from prometheus_client.parser import text_string_to_metric_families

from lucene_mles.service import drift

HARVEST = "Dry weather has cut the wheat harvest, and farmers expect higher grain prices."


def samples(site):
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(site.anyone.get(f"{site.url}/metrics").text)
        for sample in family.samples
    }


def test_requests_are_counted_under_the_servers_own_names(site):
    site.anyone.post("/classify", json={"text": HARVEST})
    site.anyone.get(f"{site.url}/no/such/page")
    counted = samples(site)
    assert counted["mles_request_duration_seconds_count", "classify", "200"] == 1
    assert counted["mles_request_duration_seconds_count", "other", "404"] == 1
    assert counted["mles_model_examples", "news"] == 60


def test_tags_texts_without_one_scores_and_unknown_words_show_drift(site, eventually):
    documents = [{"text": "wheat harvest farmers"}, {"text": "quokka xylographer"}]
    site.anyone.post("/classify-batch", json={"documents": documents, "top": 3})
    eventually(lambda: samples(site)["mles_sampled_words_total", "news"] == 5)
    counted = samples(site)
    assert counted["mles_texts_total", "news"] == 2
    assert counted["mles_untagged_texts_total", "news"] == 1
    assert counted["mles_tags_total", "farming", "news"] == 1
    assert counted["mles_tags_total", "energy", "news"] == 0
    assert counted["mles_unknown_words_total", "news"] == 2
    assert counted["mles_top_score_bucket", "0.1", "news"] == 1
    assert counted["mles_top_score_count", "news"] == 2


def test_the_categories_counted_are_bounded_through_edits(serve, news_model, news, monkeypatch):
    monkeypatch.setattr(drift, "MOST_CATEGORIES", 2)
    site = serve(news_model)
    for label in news_model.commit.numbers:
        site.editor.post("/category/rename", json={"source": label, "target": f"new {label}"})
    texts = ["quokka", *(each.text for each in news), "quokka"]
    results = [site.anyone.post("/classify", json={"text": each}).json() for each in texts]
    untagged = sum(not each["categories"] for each in results)
    assert samples(site)["mles_untagged_texts_total", "news"] == untagged >= 2
    tags = [count for key, count in samples(site).items() if key[0] == "mles_tags_total"]
    assert len(tags) == 3
    assert sum(tags) == sum(len(each["categories"]) for each in results) > 0
