import io
import ipaddress
import os
import shutil
import socket
import sys
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from lucene_mles import Categorizer, read_corpus
from lucene_mles.cli import main
from lucene_mles.cli.demo import SAMPLE

NEWS = SAMPLE / "news.tsv"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Any connection that leaves this machine fails the test."""
    connect = socket.socket.connect

    def guarded(self, address):
        is_internet = self.family in (socket.AF_INET, socket.AF_INET6)
        if is_internet and address[0] != "localhost":
            assert ipaddress.ip_address(address[0]).is_loopback, f"connection to {address}"
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", guarded)


@pytest.fixture(scope="session")
def news():
    """The demo's 60 documents."""
    return list(read_corpus(NEWS, need_labels=True))


@pytest.fixture(scope="session")
def news_model(tmp_path_factory, news):
    """Shared by all tests: do not edit it."""
    with Categorizer.train(tmp_path_factory.mktemp("models") / "news", news) as model:
        yield model


@pytest.fixture
def editable(news_model, tmp_path):
    """A copy of `news_model` for one test."""
    with Categorizer.open(shutil.copytree(news_model.path, tmp_path / "editable")) as model:
        yield model


@pytest.fixture
def mles(monkeypatch, capfd):
    """Run the command line in this process, and return its exit code and both streams."""

    def run(*arguments, stdin=""):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["mles", *map(str, arguments)])
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin.encode())))
        )
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(code=stopped.value.code or 0, out=out, err=err)

    return run


def pytest_sessionfinish(session):
    """Where every service is meant to be present, a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("MLES_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
