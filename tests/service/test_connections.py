import socket
from contextlib import ExitStack, suppress

import pytest

HEAD = b"POST /api/models/news/classify HTTP/1.1\r\nHost: localhost\r\n"
QUESTION = {"text": "wheat"}


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def send(site, data):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", site.port), 30))
            with suppress(ConnectionError):
                client.sendall(data)
            return client

        yield send


def is_dropped(client):
    with suppress(ConnectionError):
        while client.recv(1 << 16):
            pass
    return True  # Or `recv` has timed out.


def test_stalled_bodies_take_no_place_from_whole_requests(site, connect):
    for _ in range(260):
        connect(site, HEAD + b"Content-Length: 99\r\n\r\n{")
    assert site.anyone.post("/classify", json=QUESTION).is_success


def test_a_client_that_sends_nothing_or_half_its_headers_is_dropped(site, connect, monkeypatch):
    monkeypatch.setenv("MLES_MAX_HEAD_SECONDS", "0")
    refused = (
        b"POST /api/models/news/learn HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
    )
    clients = [connect(site, each) for each in (b"", HEAD, refused)]
    assert clients[-1].recv(100).startswith(b"HTTP/1.1 401")
    clients[-1].sendall(b"{")  # It stops uvicorn's own timer.
    assert all(map(is_dropped, clients))


def test_endless_headers_are_dropped(site, connect, monkeypatch):
    monkeypatch.setenv("MLES_MAX_HEAD_SECONDS", "600")
    assert is_dropped(connect(site, HEAD + b"X: " + b"x" * 200_000))


def test_in_a_full_house_the_longest_stalled_makes_room(site, connect, monkeypatch):
    monkeypatch.setenv("MLES_MAX_HEAD_SECONDS", "600")
    monkeypatch.setenv("MLES_MAX_CONNECTIONS", "3")
    first, *_ = (connect(site, HEAD) for _ in range(3))
    assert site.anyone.post("/classify", json=QUESTION).is_success
    assert is_dropped(first)


def test_large_bodies_share_a_bounded_room_and_give_it_back(
    serve, news_model, connect, monkeypatch, eventually
):
    for limit in "BODY", "BODIES":
        monkeypatch.setenv(f"MLES_MAX_{limit}", "300000")
    site, large = serve(news_model), {"text": "wheat " * 30_000}
    stalled = connect(site, HEAD + b"Content-Length: 250000\r\n\r\n" + b" " * 200_000)
    eventually(lambda: site.service.bodies.taken == 200_000)
    assert site.anyone.post("/classify", json=large).status_code == 503
    assert site.anyone.post("/classify", json=QUESTION).is_success
    stalled.close()
    eventually(lambda: site.service.bodies.taken == 0)
    assert all(site.anyone.post("/classify", json=large).is_success for _ in range(3))
