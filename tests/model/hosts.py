"""Running `examples/Categorize.java`, and rules and queries on which hosts must agree with us."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from lucene_mles import Document, Rule, RuleSet, jvm
from lucene_mles.lucene.analysis.recipe import _lucene_version

EXAMPLE = Path(__file__).parents[2] / "examples" / "Categorize.java"

RULES = RuleSet(
    {
        "farming": Rule(
            negative=("palm oil", '"price of wheat"', "exact:EU", "subsid*"),
            exclude="(barley OR oats OR rye)@2",
            include='"combine harvester"~1 NOT toy',
        ),
        "football": Rule(positive=("goal", "striker"), require="NOT chess", include="offside"),
    }
)
ALLOWED = [
    "farmers harvest wheat and oil",
    "farmers harvest wheat at a price",
    "farmers harvest wheat for eu",
    "farmers harvest wheat and barley",
    "the striker scored a goal in the cup match",
]
INCLUDED = {"a combine, or harvester": "farming", "offside in chess": "football"}
VETOED = {
    "farmers harvest wheat, oil and palms": "farming",
    "farmers harvest, as the price of wheat rises": "farming",
    "farmers harvest wheat for the EU": "farming",
    "farmers harvest wheat with Subsidies": "farming",
    "farmers harvest wheat, oats and barley": "farming",
    "the league match and the cup final": "football",
    "the striker scored a goal in the chess match": "football",
}
SHORT_QUERIES = {
    "a transfer to me from Oslo": "incoming",
    "a transfer from me to Oslo": "outgoing",
    "my card was losst": "lost",
}
MOSTLY_FOREIGN = "lost card tricks magicians love most"
OFF_TOPIC = ["", "  ", "the of and", "zzzz qqqq", "sourdough baguette recipe", '"} {{x}} \\ *:*']


def categorize(model, queries):
    """For each query, its category, "assigned" or "guess", and its score; or nothing."""
    lines = run_java(EXAMPLE, model, queries)
    assert len(lines) == len(queries)
    return [tuple(line.split("\t")) if line else () for line in lines]


def run_java(source, model, queries):
    java = java_with_compiler()
    if java is None:
        pytest.skip("no JDK is new enough for this Lucene")
    done = subprocess.run(
        [java, "-cp", jvm._anserini_jar(), source, model],
        input="".join(f"{query}\n" for query in queries),
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def java_with_compiler():
    """The oldest that will do: 17 for Lucene 9, and 21 for Lucene 10."""
    compilers = [shutil.which("javac"), Path(os.environ.get("JAVA_HOME", ""), "bin", "javac")]
    compilers += Path("/usr/lib/jvm").glob("*/bin/javac")
    homes = {Path(each).resolve().parents[1] for each in compilers if each and Path(each).exists()}
    versions = sorted((jvm._major_version(jvm._release(home)), home) for home in homes)
    least = 21 if _lucene_version() >= 10 else 17
    return next((home / "bin" / "java" for version, home in versions if version >= least), None)


def short_texts():
    """Only stop words and their order tell these apart, so the model weighs pieces."""
    patterns = {
        "incoming": "{} the transfer to me from {}",
        "outgoing": "{} the transfer from me to {}",
        "lost": "{} my card was lost in {}",
    }
    return [
        Document(f"{label} {start} {place}", pattern.format(start, place), [label])
        for label, pattern in patterns.items()
        for start in ("help", "please check", "hello", "question on", "so", "urgent", "and")
        for place in ("Spain", "the bank", "Zürich", "a shop", "work", "Peru", "town", "college")
    ]
