import json
import threading
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from lucene_mles import Categorizer
from lucene_mles.core.options import METHODS
from lucene_mles.rules.rule_set import Rule
from lucene_mles.service.served import ServedModel

HARVEST = "Dry weather has cut the wheat harvest, and farmers expect higher grain prices."
TANKER = "A tanker carrying crude oil ran aground outside the port."
WHEAT = "http://example.org/c/wheat"


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def assigned(site, text, **options):
    answer = ok(site.anyone.post("/classify", json={"text": text, **options}))
    return [hit["id"] for hit in answer["categories"]]


def put_rule(site, category, rule, expected=None):
    return site.editor.put("/rule", json={"category": category, "rule": rule, "expected": expected})


def test_every_method_answers_as_the_library_does(site, news_model):
    for method in METHODS:
        expected = msgspec.to_builtins(news_model.classify(HARVEST, method=method, top=3))
        for _ in "in a thread", "on the loop":
            question = {"text": HARVEST, "method": method, "top": 3}
            assert ok(site.anyone.post("/classify", json=question))["categories"] == expected


@pytest.mark.parametrize("copies", [1, 600])
def test_a_batch_keeps_its_order_and_ids(site, copies):
    documents = [{"id": "a", "text": HARVEST}, {"text": "", "title": TANKER}, {"id": 7, "text": ""}]
    answer = ok(site.anyone.post("/classify-batch", json={"documents": documents * copies}))
    results = answer["results"]
    assert len(results) == 3 * copies
    assert [each["id"] for each in results[:3]] == ["a", "2", "7"]
    found = [[hit["id"] for hit in each["categories"]] for each in results[-3:]]
    assert found == [assigned(site, HARVEST), assigned(site, TANKER), []]


def test_explanations_come_on_request_with_spans_in_code_points(site):
    text = f"🌾𠮷 {HARVEST}"
    assert "explanations" not in ok(site.anyone.post("/classify", json={"text": text}))
    answer = ok(site.anyone.post("/classify", json={"text": text, "explain": True}))
    words = answer["explanations"][0]["words"]
    assert "wheat" in [text[slice(*word["spans"][0])] for word in words]


def test_a_title_and_named_fields_reach_the_rules(site):
    branded = {"text": "Pumps", "fields": {"brand": "Zenith"}, "labels": ["energy"]}
    ok(site.editor.post("/learn", json={"documents": [branded]}))
    ok(put_rule(site, "energy", {"include": "title:quokka OR brand:acme"}))
    for parts, holds in (
        ({"title": "A quokka"}, True),
        ({"fields": {"brand": "Acme"}}, True),
        ({"title": "Acme", "fields": {"brand": "Quokka"}}, False),
    ):
        document = {"text": HARVEST, **parts}
        batch = ok(site.anyone.post("/classify-batch", json={"documents": [document]}))
        why = ok(site.anyone.post("/explain", json=document | {"category": "energy"}))
        assert ("energy" in assigned(site, **document)) == holds
        assert ("energy" in [hit["id"] for hit in batch["results"][0]["categories"]]) == holds
        assert why["explanations"][0]["assigned"] == holds


def test_ancestors_are_kept_and_explained(serve, thesaurus_model):
    question = {"text": "wheat", "ancestors": True, "explain": True}
    answer = ok(serve(thesaurus_model).anyone.post("/classify", json=question))
    for listed in answer["categories"], answer["explanations"]:
        assert {each["label"] for each in listed if each["assigned"]} == {"Wheat", "Food"}


def test_a_text_without_an_id_replaces_the_same_text_from_a_file(serve, tmp_path):
    rows = [{"title": "Drought", "text": HARVEST}, {"title": "", "text": TANKER}]
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_text("\n".join(json.dumps(each | {"labels": ["old"]}) for each in rows))
    with Categorizer.train(tmp_path / "trained" / "model", corpus) as model:
        site = serve(model)
    lesson = [rows[0] | {"labels": ["new"]}, {"text": TANKER, "labels": ["new"]}]
    learned = ok(site.editor.post("/learn", json={"documents": lesson}))
    assert learned["replaced"] == learned["ids"]
    listed = ok(site.anyone.get("/categories"))["categories"]
    assert {each["id"]: each["examples"] for each in listed} == {"new": 2, "old": 0}


def test_a_lone_surrogate_or_nul_does_not_spoil_a_text(site):
    body = json.dumps({"text": f"\ud800 \0 {HARVEST}"})
    hits = ok(site.anyone.post("/classify", content=body))["categories"]
    assert [hit["id"] for hit in hits] == assigned(site, HARVEST)


def test_explain_can_add_what_a_rule_vetoed(site):
    ok(put_rule(site, "energy", {"negative": ["tanker"]}))
    answer = ok(site.anyone.post("/explain", json={"text": TANKER, "vetoed": True}))
    (why,) = [each for each in answer["explanations"] if each["id"] == "energy"]
    assert not why["assigned"]
    assert [(each["term"], each["effect"]) for each in why["rules"]] == [("tanker", "veto")]


def test_an_example_is_learned_replaced_read_and_forgotten(site):
    lesson = {"documents": [{"text": "Knitting socks with merino yarn", "labels": ["crafts"]}]}
    first, again = (ok(site.editor.post("/learn", json=lesson)) for _ in range(2))
    assert (first["replaced"], again["replaced"]) == ([], first["ids"])
    assert assigned(site, "knitting yarn socks", top=1) == ["crafts"]
    assert ok(site.editor.get("/example", params={"id": first["ids"][0]}))["labels"] == ["crafts"]
    ok(site.editor.post("/forget", json={"ids": first["ids"]}))
    assert site.editor.get("/example", params={"id": first["ids"][0]}).status_code == 404
    assert site.editor.post("/forget", json={"ids": first["ids"]}).status_code == 404


def test_categories_are_added_renamed_merged_and_removed(site):
    def ids():
        return {each["id"] for each in ok(site.anyone.get("/categories"))["categories"]}

    before = ids()
    ok(site.editor.post("/categories", json={"id": "http://x/1", "name": "Knitting"}))
    ok(site.editor.post("/category/rename", json={"source": "http://x/1", "target": "http://x/2"}))
    ok(site.editor.post("/category/merge", json={"source": "energy", "target": "farming"}))
    assert ids() == before - {"energy"} | {"http://x/2"}
    ok(site.editor.delete("/category", params={"category": "http://x/2"}))
    assert ids() == before - {"energy"}


def test_a_name_parents_and_an_id_change_in_one_commit_or_not_at_all(site):
    def listed():
        answer = ok(site.anyone.get("/categories"))["categories"]
        return {each["id"]: (each["label"], each["broader"]) for each in answer}

    change = {"category": "energy", "name": "Power", "broader": ["farming"]}
    assert site.editor.patch("/category", json=change | {"id": "farming"}).status_code == 422
    assert listed()["energy"] == ("energy", [])
    ok(site.editor.patch("/category", json=change | {"id": "power"}))
    assert listed()["power"] == ("Power", ["farming"])


def test_a_lesson_can_insist_on_the_stored_example_and_on_known_labels(site):
    stored = ok(site.editor.get("/example", params={"id": "1"}))
    lesson = stored | {"labels": ["energy"]}
    for document, more, status in (
        (lesson | {"expected": None}, {}, 409),
        (lesson | {"expected": stored | {"labels": []}}, {}, 409),
        (lesson | {"labels": ["gone"]}, {"new_categories": False}, 404),
    ):
        assert (
            site.editor.post("/learn", json={"documents": [document], **more}).status_code == status
        )
    assert ok(site.editor.get("/example", params={"id": "1"})) == stored
    ok(site.editor.post("/learn", json={"documents": [lesson | {"expected": stored}]}))
    stale = {"ids": ["1"], "expected": {"1": stored}}
    assert site.editor.post("/unlearn", json=stale).status_code == 409


@pytest.mark.parametrize(
    ("text", "title", "contents"),
    [("Head\nBody", "Head", "Body"), ("Head\nMore", "Head", "More"), ("Top\nBody", "Top", "Body")],
)
def test_an_example_edited_as_one_text_keeps_its_title(site, text, title, contents):
    example = {"id": "t", "title": "Head", "text": "Body", "labels": []}
    ok(site.editor.post("/learn", json={"documents": [example]}))
    found = ok(site.editor.post("/example/find", json={"id": "t", "text": text}))
    assert (found["document"]["title"], found["document"]["text"]) == (title, contents)
    assert found["stored"] == {"text": "Head\nBody", "labels": []}


def test_a_version_that_is_not_there_is_refused_without_the_servers_path(site):
    version = {"version": "00000000"}
    for refused in (
        site.editor.get("/diff", params=version),
        site.editor.post("/rollback", json=version),
    ):
        assert refused.status_code == 404
        assert refused.json()["detail"].startswith("news has no version")


def test_the_queue_leaves_out_what_is_an_example_already(site, news):
    pool = [{"id": "new", "text": TANKER}, {"text": news[0].text}]
    (question,) = ok(site.editor.post("/queue", json={"documents": pool}))["questions"]
    assert (question["id"], question["contents"]) == ("new", TANKER)


def test_several_models_answer_by_name_and_ids_may_be_uris(serve, thesaurus_model, news_model):
    site = serve(thesaurus_model, news_model)
    listed = ok(site.anyone.get(f"{site.url}/api/models"))["models"]
    assert [each["name"] for each in listed] == ["food", "news"]
    assert {WHEAT, "http://example.org/c/food"} <= set(assigned(site, "wheat", ancestors=True))
    assert ok(site.editor.get("/category", params={"category": WHEAT}))["label"] == "Wheat"
    missing = site.anyone.post(f"{site.url}/api/models/new/classify", json={"text": ""})
    assert missing.status_code == 404
    assert 'Did you mean "news"?' in missing.json()["detail"]


def test_a_rule_is_saved_only_over_the_one_that_was_read(site):
    saved = ok(put_rule(site, "energy", {"negative": ["  tanker "]}))["rule"]
    assert saved == {"negative": ["tanker"]}
    assert "energy" not in assigned(site, TANKER)
    assert put_rule(site, "energy", {"relevant": ["gas"]}).status_code == 409
    assert ok(site.anyone.get("/rules"))["rules"] == {"energy": saved}
    assert ok(put_rule(site, "energy", {}, saved))["rule"] is None
    assert "energy" in assigned(site, TANKER)


def test_all_rules_are_replaced_only_at_the_version_that_was_read(site):
    rules = ok(site.anyone.get("/rules"))
    rules |= {"rules": {"energy": {"negative": ["list:ships"]}}, "lists": {"ships": ["tanker"]}}
    ok(site.editor.put("/rules", json=rules))
    assert "energy" not in assigned(site, TANKER)
    assert site.editor.put("/rules", json=rules).status_code == 409


@pytest.mark.parametrize("rule", [{"negativ": ["x"]}, {"include": "(oil"}, {"strength": -1}])
def test_a_faulty_rule_is_refused(site, rule):
    assert put_rule(site, "energy", rule).status_code == 422
    assert ok(site.anyone.get("/rules"))["rules"] == {}


def test_a_preview_lists_errors_or_effects_and_saves_nothing(site):
    def preview(rule):
        return ok(site.editor.post("/rule/preview", json={"category": "energy", "rule": rule}))

    faulty = preview({"negative": ["the"]})
    assert "stop word" in faulty["errors"][0]
    assert faulty["effect"] is None
    effect = preview({"action": "reject"})["effect"]
    assert len(effect["broken"]) == effect["before"]["right"] > 0
    assert ok(site.anyone.get("/rules"))["rules"] == {}


def test_suggested_terms_come_with_their_effect(serve, mendable_model):
    query = {"category": "oil", "method": "knn"}
    answer = ok(serve(mendable_model).editor.get("/rule/suggestions", params=query))
    (suggestion,) = answer["suggestions"]
    assert "olive" in suggestion["added"]["irrelevant"]
    assert suggestion["effect"]["fixed"]


def test_another_writers_commit_is_picked_up(site, eventually):
    with Categorizer.open(site.path) as other:
        other.set_rule("energy", Rule(action="reject"))
        eventually(lambda: "energy" not in assigned(site, TANKER))
        assert ok(site.anyone.get(f"{site.url}/health"))["versions"] == {"news": other.version}


def test_the_old_commit_answers_while_a_new_one_loads(site, monkeypatch):
    loading, may_finish, load = threading.Event(), threading.Event(), ServedModel._load

    def slow_load(*arguments):
        loading.set()
        may_finish.wait(60)
        return load(*arguments)

    monkeypatch.setattr(ServedModel, "_load", slow_load)
    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(put_rule, site, "energy", {"action": "reject"})
        assert loading.wait(60)
        meanwhile = assigned(site, TANKER)
        may_finish.set()
        ok(saving.result())
    assert "energy" in meanwhile
    assert "energy" not in assigned(site, TANKER)


def test_no_request_fails_while_edits_are_committed(site):
    def edit():
        for at in range(5):
            document = {"id": at, "text": f"{TANKER} {at}", "labels": ["energy"]}
            ok(site.editor.post("/learn", json={"documents": [document]}))

    def ask():
        versions = set()
        while not edits.done():
            versions.add(ok(site.anyone.post("/classify", json={"text": HARVEST}))["version"])
        return versions

    with ThreadPoolExecutor(4) as pool:
        edits = pool.submit(edit)
        seen = set().union(*(each.result() for each in [pool.submit(ask) for _ in range(3)]))
    edits.result()
    assert len(seen) > 1
