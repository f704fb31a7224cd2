import os
import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from lucene_mles import Categorizer
from lucene_mles.cli import serve


@pytest.mark.parametrize(
    ("stop", "chosen"), [(signal.SIGINT, ""), (signal.SIGTERM, "a-chosen-token")]
)
def test_it_serves_on_loopback_with_a_token_and_stops_cleanly(editable, eventually, stop, chosen):
    command = [sys.executable, "-m", "lucene_mles", "serve", editable.path, "--port", "0"]
    environment = os.environ | {"MLES_TOKEN": chosen}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as server:
        try:
            said = "".join(server.stderr.readline() for _ in range(3))
            url, shown = re.search(
                r"Console: (http://127\.0\.0\.1:\d+)/(?:#token=)?(\S*)", said
            ).groups()
            token = chosen or shown
            headers = {"Authorization": f"Bearer {token}"}
            api = {"base_url": f"{url}/api/models/editable", "timeout": 120, "trust_env": False}
            with httpx.Client(headers=headers, **api) as client:
                version = client.post("/forget", json={"ids": ["1"]}).json()["version"]
                assert version == editable.version
                editable.forget(["2"])
                eventually(lambda: client.get("/rules").json()["version"] == editable.version)
                server.send_signal(stop)
                out, err = server.communicate(timeout=60)
        finally:
            server.kill()
    assert (server.returncode, out) == (0, "")
    assert re.fullmatch(rf"\S+ token: forget on editable, now {version}\n", err)
    assert said.count(token) == (not chosen)
    with Categorizer.open(editable.path) as reopened:
        assert reopened.check()


def one_message(result):
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    return result.err


def test_a_busy_port_gets_one_message(mles, news_model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in one_message(
            mles("serve", news_model.path, "--port", port)
        )


def test_a_missing_extra_gets_one_message(mles, news_model, monkeypatch):
    monkeypatch.setattr(serve, "EXTRA", ["a_package_that_is_not_installed"])
    assert 'the extra "serve"' in one_message(mles("serve", news_model.path))


def test_a_missing_model_or_two_of_one_name_get_one_message(mles, news_model, tmp_path):
    assert "no such model" in one_message(mles("serve", tmp_path / "news", "--port", 0))
    twice = mles("serve", news_model.path, tmp_path / "news", "--port", 0)
    assert 'both be served as "news"' in one_message(twice)


@pytest.mark.parametrize("variable", ["MLES_TOKEN", "MLES_MAX_BODY"])
def test_a_malformed_setting_gets_one_message(mles, news_model, monkeypatch, variable):
    monkeypatch.setenv(variable, "two words")
    assert variable in one_message(mles("serve", news_model.path, "--port", 0))


@pytest.mark.parametrize("setting", ["secret", "secret==", "a=secret,b=secret", "a=secret a=x"])
def test_faulty_named_tokens_are_refused_and_not_shown(mles, news_model, monkeypatch, setting):
    monkeypatch.setenv("MLES_TOKENS", setting)
    message = one_message(mles("serve", news_model.path, "--port", 0))
    assert "MLES_TOKENS" in message
    assert "secret" not in message


def test_named_tokens_join_the_single_one(monkeypatch):
    monkeypatch.setenv("MLES_TOKENS", "editor=YQ==, tagger=b\n")
    monkeypatch.setenv("MLES_TOKEN", "c")
    assert serve._chosen_tokens() == {"editor": "YQ==", "tagger": "b", "token": "c"}
