import http.client
import json
import os
import threading
import uuid
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in ("URL", "USER", "PASSWORD", "TOKEN"):
        monkeypatch.delenv(f"MLES_OPENSEARCH_{name}", raising=False)


@pytest.fixture(scope="session")
def adapter():
    pytest.importorskip("opensearchpy", reason="the opensearch extra is not installed")
    from lucene_mles.adapters import opensearch

    return opensearch


@pytest.fixture(scope="session")
def url(adapter):
    return os.environ.get("MLES_TEST_OPENSEARCH") or pytest.skip(
        "MLES_TEST_OPENSEARCH names no server; `.ci/opensearch start` starts one"
    )


@pytest.fixture
def client(adapter, url, no_settings):
    with closing(adapter.connect(url)) as connected:
        yield connected


@pytest.fixture
def quick_retries(adapter, monkeypatch):
    monkeypatch.setattr(adapter.server, "PAUSES", (0.001,) * 3)


@pytest.fixture
def no_pauses(adapter, monkeypatch):
    monkeypatch.setattr(adapter.server, "sleep", lambda _: pytest.fail("It waited for nothing."))


@pytest.fixture(scope="session")
def sources(news):
    return [
        {"_id": each.id, "title": each.title, "body": each.contents, "labels": each.labels}
        for each in news
    ]


@pytest.fixture
def make_index(client):
    """Makes a refreshed index of bulk actions, which is deleted after the test."""
    from opensearchpy import helpers

    names = []

    def make(actions=(), shards=1, mappings=None, **settings):
        names.append(name := f"mles-test-{uuid.uuid4().hex}")
        settings |= {"number_of_shards": shards, "number_of_replicas": 0}
        client.indices.create(index=name, body={"settings": settings, "mappings": mappings or {}})
        helpers.bulk(client, actions, index=name, refresh=True)
        return name

    yield make
    for name in names:
        client.indices.delete(index=name)


@pytest.fixture
def stored(client):
    """Each document's source, by id."""

    def read(index):
        client.indices.refresh(index=index)
        hits = client.search(index=index, size=1000)["hits"]["hits"]
        return {hit["_id"]: hit["_source"] for hit in hits}

    return read


class Proxy(ThreadingHTTPServer):
    """Passes requests on to the server, unless `intercept(path, body)` gives an answer."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Relay)
        self.upstream = urlsplit(upstream).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.authorizations = set()
        self.intercept = lambda path, body: None

    def forward(self, method, path, body):
        with closing(http.client.HTTPConnection(self.upstream)) as connection:
            connection.request(method, path, body, {"content-type": "application/json"})
            answer = connection.getresponse()
            return answer.status, json.load(answer)


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.authorizations.add(self.headers.get("authorization"))
        status, answer = self.server.intercept(self.path, body) or self.server.forward(
            self.command, self.path, body
        )
        is_page = isinstance(answer, str)
        data = (answer if is_page else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("content-type", "text/html" if is_page else "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = relay

    def log_message(self, *_):
        pass


@pytest.fixture
def unstarted_proxy(url):
    with Proxy(url) as server:
        yield server


@pytest.fixture
def serving():
    """Runs a server until the test ends."""
    servers = []

    def serve(server):
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.shutdown()


@pytest.fixture
def proxy(unstarted_proxy, serving):
    return serving(unstarted_proxy)


@pytest.fixture
def proxied(adapter, proxy):
    with closing(adapter.connect(proxy.url)) as connected:
        yield connected
