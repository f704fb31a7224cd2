import re

import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.evaluation.report import write_report

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
TANKER = "A tanker carrying crude oil ran aground outside the port."


def test_links_name_their_model_and_one_that_is_not_served_is_said_to_be(site, visit, expect):
    user = visit(site)
    expect(user.page).to_have_url(re.compile("#model=news$"))
    expect(user.page.get_by_role("link", name="Rules")).to_have_attribute(
        "href", re.compile("model=news")
    )
    user.page.goto(f"{site.url}/#model=old")
    expect(user.page.get_by_role("main")).to_contain_text("No model “old” is served")
    expect(user.text).to_have_count(0)


def test_the_text_stays_when_the_model_changes_and_back_cancels_an_unlock(
    serve, news_model, thesaurus_model, visit, expect
):
    site = serve(news_model, thesaurus_model)
    user = visit(site, unlocked=False)
    user.text.fill("wheat harvest")
    user.page.get_by_label("Model").select_option("food")
    expect(user.hit("Wheat")).to_be_visible()
    user.press("Teach")
    expect(user.dialog).to_be_visible()
    user.page.evaluate("history.back()")
    expect(user.dialog).to_have_count(0)
    user.press("Unlock")
    user.page.get_by_label("Token").fill(site.token)
    user.press("Unlock")
    expect(user.button("Lock")).to_be_visible()
    expect(user.hit("farming")).to_be_visible()
    assert [each.current.info.examples for each in site.service.models.values()] == [60, 0]


def test_a_locked_example_asks_for_the_token_and_takes_the_whole_link(site, news, visit, expect):
    user = visit(site, unlocked=False, example=news[0].id)
    user.page.get_by_label("Token").fill("wrong")
    user.press("Unlock")
    expect(user.dialog).to_contain_text("not this server's token")
    user.page.get_by_label("Token").fill(f"Console: {site.url}/#token={site.token} ")
    user.press("Unlock")
    expect(user.text).to_have_value(news[0].text)


def test_after_a_restart_the_models_and_the_lock_are_the_new_servers(
    serve, news_model, thesaurus_model, visit, expect
):
    site = serve(news_model, thesaurus_model)
    user = visit(site)
    models = user.page.get_by_label("Model").locator("option")
    expect(models).to_have_text(["news", "food"])
    mend = user.fail("**/api/**")
    user.text.fill(TANKER)
    expect(user.page.locator(".offline")).to_be_visible()
    site.service.models = {"news": site.service.model("news")}
    site.service.tokens = {"editor": "a-new-token"}
    mend()
    user.look()
    expect(models).to_have_text(["news"])
    expect(user.button("Unlock")).to_be_visible()
    expect(user.hit("energy")).to_be_visible()


def test_a_request_that_is_never_answered_is_given_up_on(site, visit, expect):
    user = visit(site)
    expect(user.text).to_be_visible()
    user.page.evaluate("import('./console/api.js').then((api) => { api.SECONDS.edit = 0.1 })")
    user.hold("**/learn")
    user.text.fill(TANKER)
    user.press("Teach")
    expect(user.status).to_contain_text(re.compile("within 0.1 seconds.*may not have been made"))
    expect(user.button("Teach")).to_be_enabled()


def test_a_read_only_server_offers_no_edit(serve, news_model, visit, expect):
    user = visit(serve(news_model, read_only=True), view="rules", category="energy")
    expect(user.field("negative")).to_be_disabled()
    expect(user.button("Save")).to_have_count(0)
    expect(user.status).to_contain_text("read-only")


def test_markup_in_a_text_a_label_and_a_rule_stays_inert(serve, news, visit, expect, tmp_path):
    text = f"{MARKUP} wheat"
    marked = [Document(f"{MARKUP} {at}", f"{text} {at}", [MARKUP]) for at in range(10)]
    with Categorizer.train(tmp_path / "trained" / "<b>", news + marked) as model:
        user = visit(serve(model), view="rules", category=MARKUP)

    def shows_markup_as_text(where):
        expect(where).to_contain_text(MARKUP)
        expect(user.page.locator("main img, main script, .status img")).to_have_count(0)

    shows_markup_as_text(user.region("Rule").get_by_role("heading"))
    user.field("negative").fill(text)
    user.field("note").fill(MARKUP)
    shows_markup_as_text(user.region("Would break"))
    user.press("Save")
    expect(user.status).to_contain_text("Rule saved")
    user.follow("Categories")
    shows_markup_as_text(user.page.get_by_role("tree"))
    user.follow("Try")
    user.text.fill(text)
    user.pick("Look up another category", "onerror", MARKUP)
    for part in ".marked", ".findings", ".hits":
        shows_markup_as_text(user.page.locator(part))
    user.tick(MARKUP).check()
    user.press("Teach")
    shows_markup_as_text(user.status)


@pytest.mark.parametrize("size", [(1280, 800), (480, 800)])
def test_a_message_covers_no_button_and_no_view_is_wider_than_the_window(site, visit, expect, size):
    user = visit(site, size=size, view="rules", category="energy")
    user.field("negative").fill("olive")
    user.press("Save")
    expect(user.status).to_contain_text("Rule saved")
    save, message = user.button("Save").bounding_box(), user.page.locator(".status").bounding_box()
    assert save["y"] + save["height"] <= message["y"]
    for view in user.page.locator("nav a").all():
        view.click()
        expect(view).to_have_attribute("aria-current", "page")
        expect(user.page.locator("[aria-busy]")).to_have_count(0)
        assert user.page.get_by_role("main").evaluate("main => main.scrollWidth") <= size[0]


def test_in_the_report_a_pair_leads_to_its_documents_on_a_narrow_screen(
    site, news_model, visit, expect, tmp_path
):
    wrong = [Document("tanker-1", TANKER, ["farming"])]
    write_report(tmp_path / "report.html", [news_model.evaluate(wrong)])
    page = visit(site, size=(480, 800)).page
    page.route("**/report", lambda route: route.fulfill(path=tmp_path / "report.html"))
    page.goto(f"{site.url}/report")
    assert page.locator(".scroll").evaluate_all(
        "all => all.every(e => e.scrollWidth <= e.clientWidth)"
    )
    expect(page.locator("#pair-1")).to_be_hidden()
    page.locator("#confusions td a").first.click()
    expect(page.locator("#pair-1")).to_be_visible()
    expect(page.locator("#pair-1")).to_contain_text(f"tanker-1 {TANKER}")
