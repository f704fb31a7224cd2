import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.model.hosts import java_with_compiler

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def follow(page, mles):
    blocks = BLOCK.findall((ROOT / page).read_text("utf-8"))
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, {})
            continue
        # `mles` runs in this process, which spares each command a start of Java.
        for setup, piped, command in re.findall(
            r"(.*?)^(?:([^\n]*) \| )?mles ([^\n]*)", code, re.DOTALL | re.MULTILINE
        ):
            given = subprocess.run(
                ["bash", "-ec", setup + piped], check=True, capture_output=True, text=True
            )
            run = mles(*shlex.split(command), stdin=given.stdout)
            assert run.code == 0, (command, run.err)


@pytest.mark.parametrize("page", ["docs/taxonomists.md", "docs/python.md"])
def test_a_pages_examples_run_in_order(page, mles, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(page, mles)


def test_the_search_engineers_page_leads_to_a_search_from_java(mles, news, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(page := "docs/search-engineers.md", mles)
    if not (java := java_with_compiler()):
        pytest.skip("no JDK is new enough for this Lucene")
    path = os.pathsep.join([str(java.parent), str(Path(sys.executable).parent), os.defpath])
    script = "\n".join(re.findall(r"(?m)^\$ (.*)", (ROOT / page).read_text("utf-8")))
    variables = os.environ | {"PATH": path, "EXAMPLES": str(ROOT / "examples")}
    printed = subprocess.check_output(["bash", "-ec", script], env=variables, text=True)
    category, *hits = (line.split("\t") for line in printed.splitlines())
    assert category == ["category", "farming"]
    labels = {each.id: each.labels for each in news}
    are_farming = ["farming" in labels[id] for id, _ in hits]
    assert are_farming == sorted(are_farming, reverse=True)
    assert set(are_farming) == {True, False}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text("utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_has_the_options_shown(page, mles):
    for line in re.findall(r"(?:^|`)mles ([a-z][^`\n#]*)", page.read_text("utf-8"), re.MULTILINE):
        words = line.split()
        command = words[: 2 if words[0] in ("rules", "category", "opensearch") else 1]
        usage = mles(*(word.split("|")[0] for word in command), "--help")
        assert usage.code == 0, line
        assert all(option in usage.out for option in re.findall(r"--[a-z-]+", line)), line
