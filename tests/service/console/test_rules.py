import re

from lucene_mles import Categorizer, Document
from lucene_mles.cli.demo import MISLEADING

ENERGY = {"view": "rules", "category": "energy"}


def save(user, expect):
    user.press("Save")
    expect(user.region("Rule").locator("header")).to_contain_text("Saved")


def test_a_wrong_tag_is_found_explained_and_fixed_by_a_previewed_rule(site, visit, expect):
    user = visit(site)
    user.text.fill(f"🫒𠮷 {MISLEADING}")
    assert site.token not in user.page.url
    user.hit("energy").click()
    expect(user.region("Evidence").locator("mark.for", has_text="oil")).to_have_text("oil")
    user.follow("Edit its rule")
    user.field("negative").fill("oil")
    expect(user.region("Would break").get_by_role("listitem").first).to_be_visible()
    user.field("negative").fill("olive oil")
    expect(user.region("Would break")).to_contain_text("No training example")
    assert user.rules() == {}
    save(user, expect)
    user.follow("Try")
    expect(user.hit("energy")).to_contain_text("vetoed")
    expect(user.region("Evidence").locator("mark.ruled")).to_have_text(["Olive", "oil"])
    user.follow("Rules")
    user.press("Remove")
    expect(user.field("negative")).to_have_value("")
    assert user.rules() == {}
    user.press("Undo save")
    expect(user.field("negative")).to_have_value("olive oil")


def test_line_breaks_and_what_is_typed_during_a_save_are_kept(site, visit, expect):
    user = visit(site, **ENERGY)
    user.set_rule("energy", {"exclude": "olives OR\nvineyard"})
    user.look()
    expect(user.field("exclude")).to_have_value("olives OR\nvineyard")
    release = user.hold("**/rule")
    user.field("relevant").fill("gas")
    user.press("Save")
    user.field("relevant").fill("gas\ncoal")
    release()
    expect(user.status).to_contain_text("Rule saved")
    expect(user.region("Rule").locator("header")).to_contain_text("Not saved")
    expect(user.field("relevant")).to_have_value("gas\ncoal")
    assert user.rules() == {"energy": {"relevant": ["gas"], "exclude": "olives OR\nvineyard"}}


def test_a_saved_rule_that_is_replaced_stays_on_the_page_and_says_so(site, visit, expect):
    user = visit(site, **ENERGY)
    user.field("negative").fill("olive")
    save(user, expect)
    user.set_rule("energy", None)
    user.look()
    expect(user.region("Rule").locator("header")).to_contain_text("No longer in force")
    expect(user.field("negative")).to_have_value("olive")
    user.press("Bring mine back")
    save(user, expect)
    assert user.rules() == {"energy": {"negative": ["olive"]}}


def test_keeping_a_draft_keeps_the_colleagues_other_changes(site, visit, expect):
    user = visit(site, **ENERGY)
    user.field("relevant").fill("gas")
    release = user.hold("**/rule")
    user.press("Save")
    user.set_rule("energy", {"negative": ["olive"], "relevant": ["coal"]})
    release()
    expect(user.region("Rule").get_by_role("alert")).to_contain_text('negative = ["olive"]')
    user.press("Keep my draft")
    save(user, expect)
    assert user.rules() == {"energy": {"negative": ["olive"], "relevant": ["coal", "gas"]}}


def test_a_draft_outlives_a_reload_and_the_renaming_of_its_category(site, visit, expect):
    user = visit(site, **ENERGY)
    user.field("negative").fill("olive")
    expect(user.rows.filter(has_text="energy")).to_contain_text("draft")
    site.editor.post("/category/rename", json={"source": "energy", "target": "power"})
    user.page.reload()
    expect(user.page.get_by_role("main")).to_contain_text("There is no category “energy”")
    user.pick("Give it to a category", "pow", "power")
    expect(user.field("negative")).to_have_value("olive")
    user.follow("Categories")
    user.press("Rename or move")
    user.dialog.get_by_label(re.compile("^Id")).fill("fuel")
    user.press("Save")
    expect(user.dialog).to_have_count(0)
    user.follow("Rules")
    save(user, expect)
    assert user.rules() == {"fuel": {"negative": ["olive"]}}


def test_slips_are_refused_with_their_cause(serve, visit, expect, tmp_path):
    documents = [Document(str(at), f"Olivenöl {at}", ["öl"]) for at in range(3)]
    with Categorizer.train(tmp_path / "trained" / "de", documents, language="de") as model:
        user = visit(serve(model), view="rules", category="öl")
    for key, typed, cause in (
        ("negative", "olive oil, palm oil", "is one term"),
        ("negative", '"olive oil', "quotation mark"),
        ("include", '"olive oil', "quot"),
        ("include", "olive and oil", "is read as a word"),
        ("negative", "olive and oil", "no operator"),
        ("strength", "3-", "“3-” is not a number"),
        ("strength", "1,5", "“1,5” is not a number"),
    ):
        user.field(key).fill(typed)
        user.press("Save")
        expect(user.status).to_contain_text(re.compile(f"Not saved. {key}.*{cause}"))
        user.press("Discard")
    assert user.rules() == {}


def test_warnings_show_without_examples_and_stay_after_saving(
    serve, thesaurus_model, visit, expect
):
    user = visit(serve(thesaurus_model), view="rules", category="http://example.org/c/wheat")
    user.field("relevant").fill("flour")
    user.field("strength").fill("0")
    expect(user.page.locator(".problems")).to_contain_text("have no effect")
    expect(user.region("Preview")).to_contain_text("no cross-validated examples")
    save(user, expect)
    user.page.reload()
    expect(user.page.locator(".problems")).to_contain_text("have no effect")


def test_lists_are_edited_and_rules_are_found_by_their_words(site, visit, expect):
    user = visit(site, view="rules")
    user.press("Add a list")
    user.dialog.get_by_label("Name").fill("foods")
    user.dialog.get_by_label("Terms").fill("olive\nsunflower")
    user.press("Save")
    expect(user.region("Named lists")).to_contain_text("olive · sunflower")
    user.set_rule("energy", {"negative": ["list:foods", "palm"]})
    user.look()
    for word in "palm", "sunflower":
        user.page.get_by_label("Search categories").fill(word)
        expect(user.rows.locator("bdi")).to_have_text(["energy"])


def test_suggestions_follow_the_method_and_every_effect_is_reached(
    serve, mendable_model, visit, expect
):
    user = visit(serve(mendable_model), view="rules", category="oil", method="knn")
    user.press("Suggest")
    user.press("Add olive as irrelevant")
    expect(user.button("Add olive as irrelevant")).to_have_attribute("aria-pressed", "true")
    expect(user.field("irrelevant")).to_have_value("olive")
    release = user.hold("**/rule/suggestions*")
    user.page.get_by_label("Method").select_option("nb")
    expect(user.region("Suggestions")).not_to_contain_text("knn")
    release()
    expect(user.region("Suggestions")).to_contain_text("by nb")
    user.field("action").select_option("reject")
    broken = user.region("Would break")
    broken.get_by_role("button", name="Show all").click()
    expect(broken.get_by_role("listitem")).to_have_count(int(broken.locator(".badge").inner_text()))
