"""Most of these need a process in which Java has not started yet."""

import json
import os
import shutil
import threading

import pytest

from lucene_mles import jvm
from lucene_mles.errors import InputError
from tests.model.states import finish, start

HOST = """
    import json, os, pathlib, signal, sys, threading
    import lucene_mles

    facts = {"loaded by import": [name for name in ("jnius", "numba") if name in sys.modules]}
    model = lucene_mles.Categorizer.open(sys.argv[1])
    model.learn([lucene_mles.Document("\\xe9", "\\xc9conomie du miel", ["\\xc9conomie"])])
    facts["hit"] = model.classify("e\\u0301conomie miel", top=1)[0].id

    from pyserini.analysis import Analyzer, get_lucene_analyzer
    from pyserini.pyclass import autoclass

    facts["pyserini"] = Analyzer(get_lucene_analyzer()).analyze("wheat exports")
    facts["heap"] = autoclass("java.lang.Runtime").getRuntime().maxMemory()
    facts["JAVA_HOME"] = os.environ.get("JAVA_HOME")

    def refusal(use):
        try:
            use()
        except lucene_mles.MlesError as error:
            return str(error)

    holding, release = threading.Event(), threading.Event()

    def hold_the_locks():
        with model.transaction(), lucene_mles.jvm.exclusive():
            holding.set()
            release.wait()

    threading.Thread(target=hold_the_locks).start()
    holding.wait()
    if os.fork() == 0:
        signal.alarm(100)
        facts["fork"] = [
            refusal(lambda: model.classify("words unheard of")),
            refusal(lambda: model.classify("miel", method="knn", engine="lucene")),
            refusal(lambda: model.add_category("new")),
            refusal(lambda: lucene_mles.Categorizer.open(sys.argv[1])),
        ]
        model.close()
        print(json.dumps(facts))
        os._exit(0)
    os.wait()
    release.set()
    model.add_category("after the fork")
"""


@pytest.fixture(scope="module")
def host(news_model, tmp_path_factory):
    """What one awkward process found. `finish` also sees that Java kept quiet."""
    path = shutil.copytree(news_model.path, tmp_path_factory.mktemp("jvm") / "mes modèles 𠮷 #%")
    variables = {"LC_ALL": "C", "MLES_HEAP": "200m", "JAVA_HOME": "/no/such/java"}
    return json.loads(finish(start(HOST, path, PYTHONWARNINGS="ignore:This process", **variables)))


def test_importing_the_package_loads_neither_java_nor_numba(host):
    assert host["loaded by import"] == []


def test_accents_in_paths_and_labels_survive_the_c_locale(host):
    assert host["hit"] == "Économie"


def test_pyserini_can_be_imported_afterwards(host):
    assert host["pyserini"] == ["wheat", "export"]


def test_the_heap_option_sets_the_real_maximum(host):
    assert 150 * 2**20 < host["heap"] <= 200 * 2**20


def test_java_home_is_left_as_found(host):
    assert host["JAVA_HOME"] == "/no/such/java"


def test_a_forked_process_is_told_to_use_spawn_whatever_locks_were_held(host):
    assert ["spawn" in message for message in host["fork"]] == [True] * 4


def test_pyserini_can_be_imported_first(news_model):
    """Unaided, Pyserini starts only on a full JDK; on another, the host starts Java for it."""
    home, release = jvm._choose_java()
    code = """
        import sys
        if sys.argv[2] == "False":
            import jnius_config
            from lucene_mles.jvm import _anserini_jar
            jnius_config.add_classpath(str(_anserini_jar()))
            import jnius
        from pyserini.analysis import Analyzer, get_lucene_analyzer
        from lucene_mles import Categorizer

        with Categorizer.open(sys.argv[1]) as model:
            print(model.classify("wheat harvest", top=1)[0].id)
        print(*Analyzer(get_lucene_analyzer()).analyze("exports"))
    """
    process = start(code, news_model.path, jvm._has_vector_module(release), JAVA_HOME=str(home))
    out, err = process.communicate()
    assert out.split() == [news_model.classify("wheat harvest", top=1)[0].id, "export"], err


def test_short_lived_threads_leave_no_java_threads_behind(news_model):
    count = jvm.static_method("java.lang.Thread", "activeCount", "()I")
    before, answers = count(), []
    for number in range(2000):
        thread = threading.Thread(
            target=lambda text: answers.append(news_model.classify(text, top=1)),
            args=[f"wheat unseen{number}"],
        )
        thread.start()
        thread.join()
    assert sum(map(len, answers)) == 2000
    assert count() < before + 10


@pytest.mark.parametrize("heap", ["lots", "2", "1m", "0g", "2g -Dx=y"])
def test_a_bad_heap_size_is_refused(heap, monkeypatch):
    monkeypatch.setenv("MLES_HEAP", heap)
    with pytest.raises(InputError, match="such as 2g"):
        jvm._heap_option()


@pytest.mark.parametrize(
    ("release", "is_used"),
    [
        (b'JAVA_VERSION="21.0.2"', True),
        (b'IMPLEMENTOR="\xe9"\nJAVA_VERSION="26-ea"', True),
        (b'JAVA_VERSION="17.0.9"', False),
        (b'JAVA_VERSION="1.8.0_392"', False),
        (b'JAVA_VERSION=""', False),
    ],
)
def test_the_users_java_is_taken_only_if_it_is_new_enough(release, is_used, tmp_path, monkeypatch):
    (tmp_path / "release").write_bytes(release)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert (jvm._choose_java()[0] == tmp_path) == is_used


def test_an_unset_java_home_stays_unset(tmp_path, monkeypatch):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with jvm._java_home(tmp_path):
        assert os.environ["JAVA_HOME"] == str(tmp_path)
    assert "JAVA_HOME" not in os.environ
