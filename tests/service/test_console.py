import re
import shutil
from urllib.parse import urlencode

import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.cli.demo import MISLEADING

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
expect = playwright.expect
expect.set_options(timeout=30_000)

CHROMIUM = shutil.which("chromium")
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Open the console as a new user. A script error, dialog or outside request fails the test."""
    faults, pages = [], []

    def open_console(site, unlocked=True, **place):
        def only_the_site(route):
            if route.request.url.startswith(site.url):
                return route.continue_()
            faults.append(route.request.url)
            return route.abort()

        pages.append(page := browser.new_page(viewport={"width": 1360, "height": 860}))
        page.route("**/*", only_the_site)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on(
            "console",
            lambda line: "Security Policy" in line.text and faults.append(line.text),
        )
        page.goto(f"{site.url}/#{urlencode(place | ({'token': site.token} if unlocked else {}))}")
        return page

    yield open_console
    for page in pages:
        page.close()
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def field(page, key):
    return page.locator(f".rule-form [name={key}]")


def hit(page, label):
    return region(page, "Answer").get_by_role("button").filter(has_text=label)


def rules(site):
    return site.anyone.get("/rules").json()["rules"]


def test_a_wrong_tag_is_found_explained_and_fixed_by_a_previewed_rule(site, visit):
    page = visit(site)
    page.get_by_label("Text", exact=True).fill(f"🫒𠮷 {MISLEADING}")
    assert site.token not in page.url
    expect(hit(page, "energy")).to_contain_text("assigned")
    hit(page, "energy").click()
    expect(region(page, "Evidence").locator("mark.for", has_text="oil")).to_have_text("oil")

    follow(page, "Edit its rule")
    field(page, "negative").fill("the")
    expect(region(page, "Preview")).to_contain_text("stop word")
    field(page, "negative").fill("oil")
    expect(region(page, "Would break").get_by_role("listitem").first).to_be_visible()
    field(page, "negative").fill("olive oil")
    expect(region(page, "Would break")).to_contain_text("No training example")
    assert rules(site) == {}
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("Rule saved")

    follow(page, "Try")
    expect(hit(page, "energy")).to_contain_text("vetoed")
    expect(region(page, "Evidence").locator("mark.ruled")).to_have_text(["Olive", "oil"])

    follow(page, "Rules")
    press(page, "Undo save")
    expect(field(page, "negative")).to_have_value("")
    follow(page, "Try")
    expect(hit(page, "energy")).to_contain_text("assigned")


def test_a_corrected_answer_is_taught_and_can_be_taken_back(site, visit):
    def examples():
        return site.anyone.get(f"{site.url}/api/models/news").json()["info"]["examples"]

    page = visit(site)
    page.get_by_label("Text", exact=True).fill(MISLEADING)
    page.get_by_label("energy is right").uncheck()
    page.get_by_role("combobox", name="Add a missing category").fill("FARM")
    expect(page.get_by_role("option", name="farming")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_label("farming is right")).to_be_checked()
    press(page, "Teach")
    expect(page.get_by_role("status")).to_contain_text("Learned as farming.")
    assert examples() == 61
    press(page, "Undo")
    expect(page.get_by_role("status")).to_contain_text("Undone")
    assert examples() == 60


def test_markup_in_a_text_a_label_and_a_rule_stays_inert(serve, news, visit, tmp_path):
    text = f"{MARKUP} wheat"
    marked = [Document(f"{MARKUP} {at}", text, [MARKUP]) for at in range(10)]
    with Categorizer.train(tmp_path / "trained" / "<b>", news + marked) as model:
        page = visit(serve(model), view="rules", category=MARKUP)

    def shows_markup_as_text(where):
        expect(where).to_contain_text(MARKUP)
        expect(page.locator("main img, main script, #toast img")).to_have_count(0)

    shows_markup_as_text(region(page, "Rule").get_by_role("heading"))
    field(page, "exclude").fill(f'"{MARKUP}"')
    field(page, "note").fill(MARKUP)
    shows_markup_as_text(region(page, "Would break"))
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("Rule saved")
    follow(page, "Categories")
    shows_markup_as_text(page.get_by_role("tree"))
    follow(page, "Try")
    page.get_by_label("Text", exact=True).fill(text)
    hit(page, "onerror").click()
    for part in ".marked", ".findings", ".hits":
        shows_markup_as_text(page.locator(part))
    page.get_by_label(f"{MARKUP} is right").check()
    press(page, "Teach")
    shows_markup_as_text(page.get_by_role("status"))


def test_two_editors_do_not_overwrite_each_other(site, visit):
    first, second = (visit(site, view="rules", category="energy") for _ in range(2))
    second.route("**/health", lambda route: route.fulfill(json={"versions": {}}))  # No warning.
    field(first, "negative").fill("olive")
    field(second, "relevant").fill("gas")
    press(first, "Save")
    expect(first.get_by_role("status")).to_contain_text("Rule saved")
    press(second, "Save")
    expect(region(second, "Rule").get_by_role("alert")).to_contain_text('negative = ["olive"]')
    expect(field(second, "relevant")).to_have_value("gas")
    assert rules(site) == {"energy": {"negative": ["olive"]}}

    field(second, "negative").fill("olive")
    press(second, "Keep my draft")
    press(second, "Save")
    expect(field(first, "relevant")).to_have_value("gas")
    press(first, "Undo save")
    expect(first.get_by_role("status")).to_contain_text("changed by someone else")
    assert rules(site) == {"energy": {"negative": ["olive"], "relevant": ["gas"]}}


def test_errors_lead_to_their_texts_and_suggested_terms_are_accepted(serve, mendable_model, visit):
    page = visit(serve(mendable_model), view="categories", category="oil")
    page.get_by_label("Method").select_option("knn")
    region(page, "Wrongly assigned").get_by_role("link", name="olive").first.click()
    expect(page.get_by_label("Text", exact=True)).to_have_value(re.compile("olive"))
    expect(page.get_by_label("oil is right")).not_to_be_checked()
    follow(page, "Edit its rule")
    press(page, "Suggest")
    press(page, "Add olive as irrelevant")
    expect(field(page, "irrelevant")).to_have_value("olive")
    expect(region(page, "Would fix").get_by_role("listitem").first).to_be_visible()


def test_the_tree_works_by_keyboard_and_training_text_waits_for_the_token(
    serve, thesaurus_model, visit
):
    site = serve(thesaurus_model)
    page = visit(site, unlocked=False, view="categories")
    names = page.get_by_role("treeitem").locator("bdi")
    expect(names).to_have_text(["Food"])
    page.get_by_label("Search categories").focus()
    for key in "ArrowDown", "ArrowRight", "End":
        page.keyboard.press(key)
    expect(names).to_have_text(["Food", "Cheese", "Wheat"])
    expect(region(page, "Category")).to_contain_text(re.compile("Wheat.*Locked"))
    press(page, "Unlock")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("not this server's token")
    page.get_by_label("Token").fill(site.token)
    page.keyboard.press("Enter")
    expect(region(page, "Category")).to_contain_text("Top terms")


def test_of_25_000_categories_only_those_in_sight_are_drawn(site, visit):
    plain = {"examples": 1, "retired": False, "has_rule": False, "precision": 1, "recall": 1}
    categories = [
        {"id": f"c{at}", "label": f"Thème {at}", "f1": 1 - at / 25_000, **plain}
        | {"broader": ["c24998"] if at == 24_999 else ["c24999"] if at == 24_998 else []}
        for at in range(25_000)
    ]
    page = visit(site)
    page.route("**/categories?*", lambda route: route.fulfill(json={"categories": categories}))
    follow(page, "Categories")
    rows = page.get_by_role("treeitem")
    expect(rows.first).to_contain_text("Thème 0")
    assert rows.count() < 100
    page.get_by_role("tree").press("End")
    expect(rows.last).to_contain_text("Thème 24998")  # The top of a cycle.
    press(page, "Weakest first")
    expect(rows.first).to_contain_text("Thème 24999")
    page.get_by_label("Search categories").fill("theme 12345")
    expect(rows).to_have_count(1)
