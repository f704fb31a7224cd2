import re

from lucene_mles.cli.demo import MISLEADING
from lucene_mles.model import explanation

HARVEST = "Farmers expect a smaller wheat and barley harvest."
CRUDE = "Crude prices rose at the refinery as gas output fell."


def correct(user):
    user.text.fill(MISLEADING)
    user.tick("energy").uncheck()
    user.pick("Look up another category", "FARM", "farming")
    user.tick("farming").check()


def test_a_text_pasted_while_a_lesson_is_saved_is_another_example(site, visit, expect):
    user = visit(site)
    correct(user)
    release = user.hold("**/learn")
    user.press("Teach")
    user.text.fill(CRUDE)
    release()
    expect(user.status).to_contain_text("as farming")
    expect(user.tick("energy")).to_be_checked()
    expect(user.page.locator(".source")).to_have_count(0)
    user.press("Teach")
    expect(user.status).to_contain_text("Learned as energy")
    assert [user.stored(each)["labels"] for each in (MISLEADING, CRUDE)] == [
        ["farming"],
        ["energy"],
    ]


def test_nothing_is_taught_until_the_text_on_screen_has_its_answer(site, visit, expect):
    user = visit(site)
    user.text.fill(CRUDE)
    expect(user.button("Teach")).to_be_enabled()
    release = user.hold("**/explain")
    user.append(" Again.")
    expect(user.button("Teach")).to_be_disabled()
    user.text.press("Control+Enter")
    release()
    expect(user.button("Teach")).to_be_enabled()
    mend = user.fail("**/explain")
    user.text.fill(HARVEST)
    expect(user.region("Answer")).to_contain_text("That did not work")
    expect(user.button("Teach")).to_be_disabled()
    assert user.examples() == 60
    mend()
    user.press("Try again")
    user.press("Teach")
    expect(user.status).to_contain_text("Learned as farming")
    assert (user.stored(CRUDE), user.stored(HARVEST)["labels"]) == (None, ["farming"])


def test_ticks_outlive_a_keystroke_and_a_reload_but_not_another_text(site, visit, expect):
    user = visit(site)
    correct(user)
    user.text.press("End")
    user.text.press("!")
    user.page.reload()
    expect(user.text).to_have_value(re.compile("!"))
    expect(user.tick("farming")).to_be_checked()
    expect(user.tick("energy")).not_to_be_checked()
    user.text.fill(CRUDE)
    expect(user.status).to_contain_text("ticks for the last one were dropped")
    expect(user.tick("energy")).to_be_checked()


def test_looking_a_category_up_does_not_tick_it(site, visit, expect):
    user = visit(site)
    user.text.fill(CRUDE)
    user.pick("Look up another category", "farm", "farming")
    expect(user.region("Evidence")).to_contain_text("Why farming is not assigned")
    expect(user.tick("farming")).not_to_be_checked()
    user.page.get_by_role("combobox", name="Look up").fill("farm")
    user.page.keyboard.press("Shift+Enter")
    expect(user.tick("farming")).to_be_checked()


def test_the_categories_on_offer_stay_put_when_an_answer_arrives(site, visit, expect):
    user = visit(site)
    release = user.hold("**/explain")
    user.text.fill(CRUDE)
    user.page.get_by_role("combobox", name="Look up").fill("farm")
    option = user.page.get_by_role("option").filter(has_text="farming").first
    before = option.bounding_box()
    release()
    expect(user.tick("energy")).to_be_checked()
    assert option.bounding_box() == before


def test_an_opened_example_is_edited_in_place_or_made_a_new_one(site, news, visit, expect):
    first, user = news[0], visit(site, example=news[0].id)
    expect(user.text).to_have_value(first.text)
    user.append(" More.")
    expect(user.page.locator(".source")).to_contain_text("Teach replaces its text")
    user.press("Teach")
    expect(user.status).to_contain_text("Learned")
    assert (user.examples(), user.stored("", first.id)["text"]) == (60, f"{first.text} More.")
    user.append(" Other.")
    user.press("Make this a new example")
    user.press("Teach")
    expect(user.button("Remove example")).to_be_enabled()
    assert (user.examples(), user.stored("", first.id)["text"]) == (61, f"{first.text} More.")
    user.press("Remove example")
    expect(user.status).to_contain_text("removed")
    assert user.examples() == 60


def test_a_colleagues_newer_labels_are_shown_and_not_overwritten(site, news, visit, expect):
    first, user = news[0], visit(site, example=news[0].id)
    user.pick("Look up another category", "energy", "energy")
    user.tick("energy").check()
    release = user.hold("**/learn")
    user.press("Teach")
    theirs = {"id": first.id, "text": first.text, "labels": ["theirs"]}
    site.editor.post("/learn", json={"documents": [theirs]})
    release()
    expect(user.page.get_by_role("alert")).to_contain_text("It is now labelled theirs")
    expect(user.button("Teach")).to_be_disabled()
    assert user.stored("", first.id)["labels"] == ["theirs"]
    user.press("Keep my changes")
    user.press("Teach")
    expect(user.button("Undo")).to_be_enabled()
    assert user.stored("", first.id)["labels"] == ["energy", "theirs"]


def test_a_lesson_that_a_rule_overrides_says_so(site, visit, expect):
    user = visit(site)
    user.set_rule("energy", {"include": "olive"})
    user.look()
    correct(user)
    user.press("Teach")
    expect(user.status).to_contain_text(re.compile("energy is still assigned.*rule"))
    expect(user.status).not_to_contain_text("Learned")


def test_undo_survives_double_clicks_and_a_server_that_is_down(site, visit, expect):
    user = visit(site)
    correct(user)
    user.button("Teach").dblclick()
    expect(user.button("Undo")).to_be_enabled()
    assert user.examples() == 61
    mend = user.fail("**/api/**")
    user.press("Undo")
    expect(user.status).to_contain_text("does not answer")
    mend()
    user.button("Undo").dblclick()
    expect(user.status).to_have_text("Undone.")
    assert user.examples() == 60


def test_a_missing_category_is_added_from_try(site, visit, expect):
    user = visit(site)
    user.text.fill("Knitting socks with merino yarn")
    user.pick("Look up another category", "Crafts", "New category")
    user.press("Add")
    expect(user.tick("Crafts")).to_be_checked()
    user.press("Teach")
    expect(user.button("Undo")).to_be_enabled()
    assert "Crafts" in user.stored("Knitting socks with merino yarn")["labels"]


def test_evidence_far_into_a_long_text_is_shown_in_excerpts(site, visit, expect):
    user = visit(site)
    put = "(box, text) => { box.value = text; box.dispatchEvent(new Event('input')) }"
    user.text.evaluate(put, "🫒𠮷 " + "zzz qqq " * 8_000 + CRUDE)  # Firefox's driver would type it.
    expect(user.region("Evidence").locator("mark.for", has_text="crude")).to_have_text("Crude")
    assert len(user.page.locator(".marked").inner_text()) < 2_000


def test_a_score_never_looks_equal_to_a_threshold_that_it_misses(site, visit, expect):
    answer = site.anyone.post("/explain", json={"text": CRUDE}).json()
    answer["explanations"][0] |= {"score": 0.4998, "threshold": 0.5, "assigned": False}
    user = visit(site)
    user.page.route("**/explain", lambda route: route.fulfill(json=answer))
    user.text.fill(CRUDE)
    expect(user.hit("energy")).to_contain_text("0.4998 / 0.5000")


def test_nearest_examples_are_shown_only_with_the_token(site, news, visit, expect, monkeypatch):
    similar = explanation.Similar(news[0].id, "A private text", 0.8)
    monkeypatch.setattr(explanation, "_similar", lambda *_: [similar])
    for path, body in (
        ("/explain", {"text": CRUDE}),
        ("/classify", {"text": CRUDE, "explain": True}),
        ("/classify-batch", {"documents": [{"text": CRUDE}], "explain": True}),
    ):
        assert "private" in site.editor.post(path, json=body).text
        assert "private" not in site.anyone.post(path, json=body).text
    user = visit(site)
    user.text.fill(CRUDE)
    user.follow("A private text")
    expect(user.text).to_have_value(news[0].text)
