"""Every method through every interface, on several kinds of first-seen text, on one thread."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import httpx

from benchmarks import harness
from benchmarks.harness import Figure, first_seen, seconds
from benchmarks.parts import http_service
from benchmarks.parts.speed import MLES
from lucene_mles import Categorizer, Links
from lucene_mles.adapters.json_lines import tag_json_lines
from lucene_mles.core.options import METHODS

CYRILLIC = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "абцдефгхийклмнопщрстувшжызАБЦДЕФГХИЙКЛМНОПЩРСТУВШЖЫЗ",
)
EXPLAINED = 200
HTTP_BATCH = 100


def run() -> Iterator[Figure]:
    stories = harness.texts("reuters")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with Categorizer.open(
            shutil.copytree(harness.model_path("reuters"), folder / "ruled")
        ) as model:
            model.set_rules("reuters-table3")
        # No corpus here is in another script, so this is Reuters spelt in Cyrillic letters.
        spelt = (
            replace(each, contents=each.contents.translate(CYRILLIC))
            for each in harness.documents("reuters", "train")
        )
        Categorizer.train(folder / "cyrillic", spelt, language="ru").close()
        cases = {
            "queries (Reuters titles)": (
                "reuters",
                None,
                [text.partition("\n")[0] for text in stories],
            ),
            "stories, 90 categories": ("reuters", None, stories),
            "stories, with rules": ("reuters", folder / "ruled", stories),
            "stories in Cyrillic": (
                "reuters",
                folder / "cyrillic",
                [text.translate(CYRILLIC) for text in stories],
            ),
            "articles, 123 categories": ("wikispeedia", None, harness.texts("wikispeedia")[:1000]),
            "descriptions, 540 categories": ("debtags", None, harness.texts("debtags")),
            "abstracts, 22,625 categories": ("tibkat", None, harness.texts("tibkat")[:3000]),
        }
        for name, (corpus, path, texts) in cases.items():
            for method in METHODS:
                taken = first_seen(
                    corpus, lambda model, m=method, t=texts: model.classify_batch(t, method=m), path
                )
                yield Figure(f"Python, {name}, {method}: documents/s", len(texts) / taken)
        yield from _extras(stories)
        yield from _other_interfaces(stories, folder)


def _extras(stories: list[str]) -> Iterator[Figure]:
    few, linked = stories[:EXPLAINED], harness.documents("debtags", "test")[:5000]
    links, path = Links.of(harness.links_file("debtags")), harness.model_path("debtags", links=True)
    taken = first_seen("reuters", lambda model: model.classify_batch(few, engine="lucene"))
    yield Figure("Python, stories, knn on the lucene engine: documents/s", len(few) / taken)
    with Categorizer.open(path) as model:
        for method in METHODS:
            for link_model in ("neighbours", "bn"):
                choices = {"method": method, "links": links, "link_model": link_model}
                model.classify(linked[0], **choices)
                taken = seconds(lambda c=choices: model.classify_batch(linked, **c))
                yield Figure(
                    f"Python, descriptions, {method}+{link_model}: documents/s", len(linked) / taken
                )
    for at, method in enumerate(METHODS):
        texts = stories[at * EXPLAINED :][:EXPLAINED]
        taken = first_seen(
            "reuters",
            lambda model, m=method, t=texts: [model.explain(each, method=m) for each in t],
        )
        yield Figure(f"Python, stories, explained, {method}: documents/s", len(texts) / taken)


def _other_interfaces(stories: list[str], folder: Path) -> Iterator[Figure]:
    file, path = folder / "stories.jsonl", harness.model_path("reuters")
    file.write_text("\n".join(json.dumps({"contents": text}) for text in stories))
    batches = [stories[start : start + HTTP_BATCH] for start in range(0, len(stories), HTTP_BATCH)]
    for method in METHODS:
        line = [
            MLES,
            "classify",
            path,
            "--input",
            file,
            "--json",
            "--threads",
            "1",
            "--method",
            method,
        ]
        taken = seconds(
            lambda line=line: subprocess.run(line, stdout=subprocess.DEVNULL, check=True)
        )
        yield Figure(
            f"command line, start-up included, stories, {method}: documents/s", len(stories) / taken
        )
        taken = first_seen(
            "reuters",
            lambda model, m=method: tag_json_lines(model, file, folder / f"{m}.jsonl", method=m),
        )
        yield Figure(f"JSON Lines tagging, stories, {method}: documents/s", len(stories) / taken)
        with (
            http_service.serve() as address,
            httpx.Client(base_url=address, trust_env=False) as client,
        ):

            def post(texts: list[str], method: str = method, client: httpx.Client = client) -> None:
                body = {"documents": [{"text": text} for text in texts], "method": method}
                client.post(
                    "/api/models/reuters/classify-batch", json=body, timeout=60
                ).raise_for_status()

            post(["warm up"])
            taken = seconds(lambda post=post: list(map(post, batches)))
        yield Figure(
            f"HTTP, batches of {HTTP_BATCH}, stories, {method}: documents/s", len(stories) / taken
        )
