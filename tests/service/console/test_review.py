import re

from lucene_mles import Categorizer, Document

POOL = [
    "Crude prices rose at the refinery as gas output fell.",
    "Farmers expect a smaller wheat and barley harvest.",
    "Knitting socks with merino yarn",
]


def begin_round(user, expect, tmp_path):
    (tmp_path / "pool.csv").write_text("\n".join(["text", *POOL]))
    user.page.locator("[type=file]").set_input_files(tmp_path / "pool.csv")
    user.press("Choose texts")
    expect(user.button("Teach")).to_be_enabled()


def shown(user):
    return user.page.locator(".marked").inner_text()


def test_a_pool_is_labelled_by_keyboard_and_a_skipped_text_is_no_example(
    site, visit, expect, tmp_path
):
    user = visit(site, view="review")
    begin_round(user, expect, tmp_path)
    first, keys = shown(user), user.page.keyboard
    for key in "0/":
        keys.press(key)
    keys.type("energy")
    expect(user.page.get_by_role("option").filter(has_text="New category")).to_be_visible()
    keys.press("Enter")
    expect(user.tick("energy")).to_be_checked()
    keys.press("Enter")
    expect(user.button("Undo")).to_be_enabled()
    expect(user.region("Decision")).to_contain_text("Text 2 of 3")
    user.page.reload()
    expect(user.button("Teach")).to_be_enabled()
    for _ in range(2):
        keys.press("ArrowRight")
    expect(user.page.get_by_role("main")).to_contain_text("1 of 3 texts taught")
    assert user.examples() == 61
    (id,) = site.editor.get("/log").json()["entries"][0]["changes"]["examples"]["added"]
    assert user.stored("", id) == {"text": first, "labels": ["energy"]}


def test_a_lesson_that_fails_or_is_undone_brings_its_text_back(site, visit, expect, tmp_path):
    user = visit(site, view="review")
    begin_round(user, expect, tmp_path)
    first, mend = shown(user), user.fail("**/learn")
    user.press("Teach")
    expect(user.status).to_contain_text("does not answer")
    expect(user.page.locator(".marked")).to_have_text(first)
    mend()
    release = user.hold("**/learn")
    user.press("Teach")
    expect(user.region("Decision")).to_contain_text("Text 2 of 3")
    user.page.keyboard.press("Enter")
    release()
    user.press("Undo")
    expect(user.page.locator(".marked")).to_have_text(first)
    assert user.examples() == 60


def test_a_faulty_pool_is_named_by_its_own_name(site, visit, expect, tmp_path):
    user = visit(site, view="review")
    (tmp_path / "mine.jsonl").write_text('{"text": "a"}\n{"text"\n')
    user.page.locator("[type=file]").set_input_files(tmp_path / "mine.jsonl")
    user.press("Choose texts")
    expect(user.region("Queue").get_by_role("alert")).to_have_text(
        re.compile("^mine.jsonl, line 2")
    )


def test_the_audit_finds_a_wrong_label_and_changes_it_only_when_told(
    serve, visit, expect, tmp_path
):
    words = {"oil": "crude barrel refinery", "grain": "wheat barley harvest"}
    documents = [
        Document(f"{label}{at}", f"{text} a{label}{at} b{label}{at}", [label])
        for label, text in words.items()
        for at in range(20)
    ]
    documents[0].labels = ["grain"]
    with Categorizer.train(tmp_path / "trained" / "model", documents) as model:
        user = visit(serve(model), view="review")
    user.press("Find them")
    expect(user.button("Keep")).to_be_enabled()
    expect(user.tick("grain")).to_be_checked()
    for key in "l", "Enter":
        user.page.keyboard.press(key)
    expect(user.button("Undo")).to_be_enabled()
    assert user.stored("", "oil0")["labels"] == ["oil"]


def test_a_policy_is_set_and_shown_and_marks_a_text_for_review(site, news, visit, expect):
    user = visit(site, view="review")
    user.press("Change")
    user.dialog.get_by_label("At most one").check()
    user.dialog.get_by_label("Least precision").fill("0.99")
    user.press("Save")
    expect(user.dialog).to_contain_text("not a percentage")
    user.dialog.get_by_label("Least precision").fill("99%")
    user.press("Save")
    expect(user.region("Policy")).to_contain_text("one category, and a precision of at least 99%")
    expect(user.region("Policy")).to_contain_text("For review")
    results = site.anyone.post("/classify-batch", json={"documents": [{"text": e} for e in POOL]})
    doubtful, _, foreign = results.json()["results"]
    assert (doubtful["categories"], doubtful["review"]["id"]) == ([], "energy")
    assert "review" not in foreign
    user.follow("Try")
    user.text.fill(POOL[0])
    expect(user.hit("energy")).to_contain_text("for review")
