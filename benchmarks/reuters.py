"""Convert the public Reuters-21578 archive into the ModApte split with the R90 topics.

python -m benchmarks.reuters reuters21578.tar.gz FOLDER
"""

import gzip
import html
import json
import re
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

STORY = re.compile(r"<REUTERS (.*?)>(.*?)</REUTERS>", re.DOTALL)
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f]")


def stories(archive: Path) -> Iterator[tuple[str, dict]]:
    """Each ModApte story, with "train" or "test"."""
    with tarfile.open(archive) as files:
        for name in sorted(each for each in files.getnames() if each.endswith(".sgm")):
            for attributes, story in STORY.findall(
                files.extractfile(name).read().decode("latin-1")
            ):
                about = dict(re.findall(r'(\w+)="(.*?)"', attributes))
                if about["TOPICS"] == "YES" and about["LEWISSPLIT"] in ("TRAIN", "TEST"):
                    labels = re.findall("<D>(.*?)</D>", _element("TOPICS", story))
                    record = {"id": about["NEWID"], "contents": _text(story), "labels": labels}
                    yield about["LEWISSPLIT"].lower(), record


def convert(archive: Path, folder: Path) -> None:
    splits = {"train": [], "test": []}
    for split, record in stories(archive):
        splits[split].append(record)
    topics = [{label for each in split for label in each["labels"]} for split in splits.values()]
    folder.mkdir(parents=True, exist_ok=True)
    for split, records in splits.items():
        with gzip.open(folder / f"{split}.jsonl.gz", "wt", encoding="utf-8") as file:
            for record in records:
                labels = sorted(set(record["labels"]).intersection(*topics))
                print(json.dumps(record | {"labels": labels}), file=file)


def _element(name: str, story: str) -> str:
    found = re.search(f"<{name}[^>]*>(.*?)</{name}>", story, re.DOTALL)
    return found[1] if found else ""


def _text(story: str) -> str:
    """The title over the body. A story that was never parsed into those has only its text."""
    title, body, whole = (
        CONTROLS.sub("", html.unescape(_element(name, story))).strip()
        for name in ("TITLE", "BODY", "TEXT")
    )
    return f"{' '.join(title.split())}\n{body}" if title or body else whole


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
