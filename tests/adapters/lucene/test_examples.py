import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"
# The host starts the JVM; Pyserini needs a full JDK for that, so this does it with any Java.
HOST_FIRST = """
import os, jnius_config
from lucene_mles import jvm
os.environ["JAVA_HOME"] = str(jvm._choose_java()[0])
jnius_config.add_classpath(str(jvm._anserini_jar()))
import jnius
"""


@pytest.mark.parametrize(
    ("name", "prelude", "shown"),
    [
        ("anserini_indexing.py", "", "Facets: {'farming'"),
        ("lucene_documents.py", HOST_FIRST, "1 Wheat harvest"),
    ],
    ids=["ours first", "host first"],
)
def test_an_example_runs_whoever_starts_the_jvm(name, prelude, shown):
    script = f"{prelude}\nimport runpy\nrunpy.run_path({str(EXAMPLES / name)!r})"
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert shown in ran.stdout
