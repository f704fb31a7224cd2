"""What tests compare models by, and new processes to run them in."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

from lucene_mles import Categorizer
from lucene_mles.core.options import METHODS

ROOT = Path(__file__).parents[2]
PROBE = "Wheat prices rose as the bank cut rates, and the team won the match"
PATIENCE = 300  # Seconds. Only a hang takes so long.


def state(model):
    """Everything that an edit can change, in a form that JSON keeps."""
    commit = model.commit
    return {
        "examples": {
            id: [commit.examples.document(slot).text, sorted(commit.document(slot).labels)]
            for id, slot in commit.examples.slots.items()
        },
        "names": {id: commit.taxonomy.names[number] for id, number in commit.numbers.items()},
        "rules": repr(sorted(model.rules.rules.items())),
        "learned": commit.changes.learned,
        "hits": [
            [hit.id, hit.score, hit.assigned]
            for method in METHODS
            for hit in model.classify(PROBE, method=method, top=50)
        ],
    }


def state_on_disk(path):
    with Categorizer.open(path) as model:
        return state(model)


def start(code, *arguments, inside=(), **environment):
    """Python, with its streams piped. An environment variable of None is unset."""
    variables = {key: value for key, value in (os.environ | environment).items() if value}
    return subprocess.Popen(
        [*inside, sys.executable, "-u", "-c", textwrap.dedent(code), *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        cwd=ROOT,
        env=variables,
    )


def finish(process):
    """Its standard output, provided that it succeeds and leaves standard error empty."""
    try:
        out, err = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert (process.returncode, err) == (0, ""), err
    return out
