"""Annif with Omikuji Bonsai, in a virtual environment of its own that uv makes on first use."""

import csv
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote

import httpx

from benchmarks import harness
from lucene_mles.core.parallel import CORES

REQUIREMENT = "annif[omikuji]>=1.5,<1.6"
ENVIRONMENT = harness.RESULTS / "annif-venv"
BATCH = 32  # The most that Annif takes in one request.
URI = "http://example.org/"  # Annif's subjects are URIs, and the corpora's labels need not be.
PUNKT_FILES = "collocations.tab", "sent_starters.txt", "abbrev_types.txt", "ortho_context.tab"
PROJECT = """\
[{corpus}]
name = {corpus}
language = en
backend = omikuji
analyzer = snowball(english)
vocab = {corpus}
cluster_balanced = False
cluster_k = 100
max_depth = 3
"""


def train(corpus: str) -> float:
    """Seconds that `annif train` took, imports included. The project is kept with the models."""
    home = _home(corpus)
    record = home / "seconds.json"
    if not record.exists():
        _prepare(corpus)
        _annif(corpus, "load-vocab", corpus, "subjects.csv")
        seconds = harness.seconds(
            lambda: _annif(corpus, "train", corpus, "train.tsv", "--jobs", str(CORES))
        )
        record.write_text(json.dumps(seconds))
    return json.loads(record.read_text())


def suggest(corpus: str, texts: Sequence[str], limit: int = 100) -> list[list[tuple[str, float]]]:
    """Each text's labels and scores, best first. It starts a server, so do not time it."""
    answers = []
    with serve(corpus, workers=1) as base, httpx.Client(timeout=600, trust_env=False) as client:
        for start in range(0, len(texts), BATCH):
            response = client.post(
                f"{base}projects/{corpus}/suggest-batch",
                params={"limit": limit},
                json={"documents": [{"text": text} for text in texts[start : start + BATCH]]},
            )
            answers += response.raise_for_status().json()
    return [
        [(unquote(hit["uri"].removeprefix(URI)), hit["score"]) for hit in answer["results"]]
        for answer in answers
    ]


@contextmanager
def serve(corpus: str, workers: int = CORES) -> Iterator[str]:
    """The API's base URL, ending in `/v1/`. The project's id is the corpus's name.

    As Annif's tutorial advises for production: gunicorn with uvicorn workers, here one per core.
    """
    train(corpus)
    log = _home(corpus) / "server.log"
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("w") as output:
        command = [
            *(_program("gunicorn"), "annif:create_app()", "--bind", f"fd://{listener.fileno()}"),
            *("--worker-class", "uvicorn.workers.UvicornWorker", "--workers", str(workers)),
            *("--timeout", "600", "--no-control-socket"),
        ]
        with subprocess.Popen(
            command, pass_fds=[listener.fileno()], stdout=output, stderr=output, **_setting(corpus)
        ) as server:
            try:
                while log.read_text().count("Application startup complete") < workers:
                    if server.poll() is not None:
                        raise RuntimeError(f"Annif did not start:\n{log.read_text()}")
                    time.sleep(0.1)
                yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1/"
            finally:
                server.terminate()


def _home(corpus: str) -> Path:
    return harness.RESULTS / "models" / f"annif-{corpus}"


def _prepare(corpus: str) -> None:
    home, documents = _home(corpus), harness.documents(corpus, "train")
    shutil.rmtree(home, ignore_errors=True)
    # With empty sentence-splitting tables in place, NLTK downloads nothing.
    punkt = home / "nltk" / "tokenizers" / "punkt_tab" / "english"
    punkt.mkdir(parents=True)
    for name in PUNKT_FILES:
        (punkt / name).touch()
    (home / "projects.cfg").write_text(PROJECT.format(corpus=corpus))
    labels = sorted({label for document in documents for label in document.labels})
    uris = {label: URI + quote(label, safe="") for label in labels}
    with (home / "subjects.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("uri", "label_en"), *zip(uris.values(), uris, strict=True)])
    # As TSV: Annif reads JSON Lines several times more slowly than it trains on them.
    with (home / "train.tsv").open("w", encoding="utf-8") as file:
        for document in documents:
            subjects = " ".join(f"<{uris[label]}>" for label in document.labels)
            print(" ".join(document.text.split()), subjects, sep="\t", file=file)


def _setting(corpus: str) -> dict:
    home = _home(corpus).absolute()
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ANNIF_")}
    return {"cwd": home, "env": inherited | {"NLTK_DATA": str(home / "nltk")}}


def _annif(corpus: str, *arguments: str) -> None:
    command = [_program("annif"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, **_setting(corpus))
    if done.returncode:
        raise RuntimeError(f"annif {arguments[0]} failed:\n{done.stderr[-2000:]}")


@cache
def _program(name: str) -> Path:
    program = (ENVIRONMENT / "bin" / name).absolute()
    if not program.exists():
        make = ["uv", "venv", "-q", "--clear", "--no-project", "-p", sys.executable, ENVIRONMENT]
        subprocess.run(make, check=True)
        install = ["uv", "pip", "install", "-q", "--compile-bytecode", "-p", ENVIRONMENT]
        subprocess.run([*install, REQUIREMENT], check=True)
    return program
