CRUDE = "Crude prices rose at the refinery as gas output fell."


def test_a_colleagues_change_is_found_compared_and_rolled_back(site, visit, expect):
    user, headers = visit(site, view="history"), {"Authorization": "Bearer another-token"}
    change = {"category": "energy", "rule": {"negative": ["oil"]}, "expected": None}
    site.anyone.put("/rule", json=change, headers=headers)
    user.look()
    entries, version = user.region("Log").get_by_role("link"), user.region("Version")
    expect(entries.first).to_contain_text("colleague")
    expect(entries.first).to_contain_text("Rules added: energy")
    entries.last.click()
    expect(version).to_contain_text('negative = ["oil"]')
    expect(version).to_contain_text("loses energy")
    user.press("Roll back to it")
    user.set_rule("farming", {"relevant": ["barn"]})
    user.press("Roll back")
    expect(user.dialog).to_contain_text("changed since you looked")
    user.press("Cancel")
    expect(version).to_contain_text("barn")
    user.press("Roll back to it")
    user.press("Roll back")
    expect(user.status).to_contain_text("Rolled back")
    assert user.rules() == {}
    user.press("Undo")
    expect(user.status).to_have_text("Undone.")
    assert user.rules().keys() == {"energy", "farming"}


def test_undoing_a_lesson_erases_no_version(site, visit, expect):
    user = visit(site)
    user.text.fill(CRUDE)
    user.press("Teach")
    user.press("Undo")
    expect(user.status).to_have_text("Undone.")
    entries = site.editor.get("/log").json()["entries"]
    assert [(each["actions"], each["kept"]) for each in entries] == [
        ([action], True) for action in ("unlearn", "learn", "train")
    ]
    assert entries[0]["author"] == "editor"


def test_a_link_to_a_renamed_category_leads_on_to_it(site, visit, expect):
    site.editor.patch("/category", json={"category": "energy", "id": "power", "name": "Power"})
    user = visit(site, view="categories", category="energy")
    expect(user.region("Category")).to_contain_text("rename energy to power")
    user.follow("Go to Power")
    expect(user.region("Category").locator("h2")).to_have_text("Power")
