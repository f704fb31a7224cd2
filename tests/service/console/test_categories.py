import re

import pytest

PLAIN = {"examples": 1, "retired": False, "has_rule": False, "broader": []}
PLAIN |= dict.fromkeys(["precision", "recall", "f1"])


@pytest.fixture
def browse(site, visit):
    """The Categories view, on a list that no model has to hold."""

    def open_list(categories, **options):
        user, listed = visit(site, **options), [PLAIN | each for each in categories]
        user.page.route("**/categories?*", lambda route: route.fulfill(json={"categories": listed}))
        user.follow("Categories")
        return user

    return open_list


def test_a_category_is_added_named_moved_merged_and_deleted(site, visit, expect):
    def listed():
        categories = site.anyone.get("/categories").json()["categories"]
        return {each["id"]: (each["label"], each["broader"]) for each in categories}

    user = visit(site, view="categories", category="farming")
    title = user.region("Category").locator("h2")
    user.press("Add narrower")
    user.dialog.get_by_label(re.compile("^Name")).fill("Olives")
    user.dialog.get_by_label(re.compile("^Id")).fill("energy")
    user.press("Add")
    expect(user.dialog).to_contain_text("already has a category")
    user.dialog.get_by_label(re.compile("^Id")).fill("")
    user.press("Add")
    expect(title).to_have_text("Olives")
    assert listed()["Olives"] == ("Olives", ["farming"])
    user.press("Rename or move")
    user.dialog.get_by_label(re.compile("^Name")).fill("Olive oil")
    user.dialog.get_by_label(re.compile("^Id")).fill("oil")
    user.press("Not under farming")
    user.pick("Add a broader category", "ener", "energy")
    user.press("Save")
    expect(title).to_have_text("Olive oil")
    assert listed()["oil"] == ("Olive oil", ["energy"])
    user.press("Merge")
    user.pick("Into which category", "farm", "farming")
    user.press("Merge")
    expect(title).to_have_text("farming")
    user.press("Delete")
    expect(user.dialog).to_contain_text("This label is taken off")
    user.press("Delete")
    expect(user.status).to_have_text("Deleted farming.")
    assert not {"oil", "farming"} & listed().keys()


def test_all_errors_are_listed_and_open_with_the_cross_validated_decision(
    serve, mendable_model, visit, expect
):
    user = visit(serve(mendable_model), view="categories", category="oil", method="knn")
    wrong = user.region("Wrongly assigned")
    expect(wrong.get_by_role("listitem")).to_have_count(10)
    wrong.get_by_role("button", name="Show all").click()
    expect(wrong.get_by_role("listitem")).to_have_count(int(wrong.locator(".badge").inner_text()))
    expect(wrong.get_by_role("listitem").last).to_contain_text("labelled no category · given oil")
    wrong.get_by_role("link").last.click()
    expect(user.page.locator(".verdict")).to_contain_text("had not seen it gave oil")
    expect(user.region("Evidence")).to_contain_text("oil was wrongly assigned in cross-validation")
    expect(user.tick("oil")).not_to_be_checked()


def test_the_tree_works_by_keyboard_and_back_returns_to_each_category(
    serve, thesaurus_model, visit, expect
):
    user = visit(serve(thesaurus_model), unlocked=False, view="categories")
    names, detail = user.rows.locator("bdi"), user.region("Category")
    expect(names).to_have_text(["Food"])
    user.page.get_by_label("Search categories").press("ArrowDown")
    expect(detail.locator("h2")).to_have_text("Food")
    for key in "ArrowRight", "End":
        user.page.keyboard.press(key)
    expect(names).to_have_text(["Food", "Cheese", "Wheat"])
    expect(detail).to_contain_text(re.compile("Wheat.*Locked"))
    user.page.evaluate("history.back()")
    expect(detail.locator("h2")).to_have_text("Food")


def test_search_puts_names_first_skips_urls_and_opens_the_tree_at_a_find(browse, expect):
    base = "http://example.org/newscodes/"
    user = browse(
        [
            {"id": f"{base}1", "label": "Arts"},
            {"id": f"{base}2", "label": "News media", "broader": [f"{base}1"]},
            {"id": "a-news-id", "label": "Bulletins"},
        ]
    )
    search, names = user.page.get_by_label("Search categories"), user.rows.locator("bdi")
    search.fill("news")
    expect(names).to_have_text(["News media", "Bulletins"])
    user.rows.first.click()
    search.fill("")
    expect(names).to_have_text(["Arts", "News media", "Bulletins"])
    search.fill(f"{base}1")
    expect(names).to_have_text(["Arts"])


def test_each_copy_of_a_category_with_two_parents_unfolds_by_itself(browse, expect):
    above = {"A": [], "B": [], "Both": ["A", "B"], "Leaf": ["Both"]}
    user = browse([{"id": id, "label": id, "broader": ids} for id, ids in above.items()])
    for row in 1, 0, 3:
        user.rows.nth(row).locator(".twisty").click()
    expect(user.rows.locator("bdi")).to_have_text(["A", "Both", "B", "Both", "Leaf"])
    user.rows.nth(3).click()
    expect(user.page.locator(".crumbs")).to_have_text(["A ›", "B ›"])
    expect(user.rows.nth(3)).to_have_attribute("aria-selected", "true")


def test_at_900_pixels_names_are_whole_and_empty_columns_are_left_out(browse, expect):
    user = browse([{"id": "1", "label": "arts, culture, entertainment and media"}], size=(900, 800))
    expect(user.page.locator(".headings .cell")).to_have_text(["Examples"])
    assert user.rows.locator("bdi").evaluate("name => name.scrollWidth <= name.clientWidth")


def test_of_25_000_categories_only_those_in_sight_are_drawn(browse, expect):
    cycle = {24_998: ["c24999"], 24_999: ["c24998"]}
    user = browse(
        {
            "id": f"c{at}",
            "label": f"Thème {at}",
            "f1": 1 - at / 25_000,
            "broader": cycle.get(at, []),
        }
        for at in range(25_000)
    )
    expect(user.rows.first).to_contain_text("Thème 0")
    assert user.rows.count() < 100
    user.page.get_by_role("tree").press("End")
    expect(user.rows.last).to_contain_text("Thème 24998")  # The top of a cycle.
    user.press("Weakest first")
    expect(user.rows.first).to_contain_text("Thème 24999")
    expect(user.rows.first.get_by_title("F1")).to_have_text("0%")
    user.page.get_by_label("Search categories").fill("theme 12345")
    expect(user.rows).to_have_count(1)
