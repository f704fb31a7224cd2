import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from lucene_mles import Categorizer
from lucene_mles.model import overview
from lucene_mles.service.served import ServedCommit

OPEN_POSTS = {"classify", "classify_batch", "explain", "suggest", "suggest_batch"}
TRAINING_TEXT = {"read_example", "read_category", "preview_rule", "suggest_terms"}
TRAINING_TEXT |= {"find_example", "read_verdict", "check_rule", "read_log", "read_diff"}
TRAINING_TEXT |= {"queue", "queue_file", "audit"}
QUESTION = {"text": "wheat"}


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


def test_every_write_and_every_read_of_training_text_needs_the_token(site):
    guarded = set()
    for path, methods in site.anyone.get(f"{site.url}/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            name = operation["operationId"]
            if name in TRAINING_TEXT or (method != "get" and name not in OPEN_POSTS):
                guarded.add(name)
                assert operation["security"]
                for given in "", "Bearer", "Bearer wrong", "Basic !", f"Other {site.token}":
                    url, headers = site.url + path.format(model="news"), {"Authorization": given}
                    refused = site.anyone.request(method, url, headers=headers)
                    problem(refused, 403 if path.startswith("/v1") else 401)
    assert guarded >= TRAINING_TEXT | {"learn", "forget", "set_rule", "learn_subjects"}


def test_only_addresses_and_known_names_are_answered(serve, news_model):
    site = serve(news_model, host_names=["Tags.example"])
    for host in "localhost:1", "127.0.0.1", "[::1]:8000", "tags.example:443":
        assert site.anyone.get("/rules", headers={"Host": host}).status_code == 200
    for host in "other.example", "localhost.other.example", "127.0.0.1.other.example", "[", "":
        assert "--allow-host" in problem(site.editor.get("/rules", headers={"Host": host}), 403)


def test_a_page_of_another_origin_is_refused_but_may_link_to_the_console(site):
    suggest = f"{site.url}/v1/projects/news/suggest"
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        refused = site.editor.post(suggest, data=QUESTION, headers=headers)
        problem(refused, 403)
        assert "access-control-allow-origin" not in refused.headers
    assert site.anyone.post(suggest, data=QUESTION, headers={"Origin": site.url}).is_success
    page = site.anyone.get(f"{site.url}/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.is_success
    assert "default-src 'none'" in page.headers["content-security-policy"]


def test_the_body_limit_holds_with_and_without_a_declared_length(site, monkeypatch):
    monkeypatch.setenv("MLES_MAX_BODY", "1000")
    body = b'{"text": "' + b"a" * 988 + b'"}'
    assert site.anyone.post("/classify", content=body).is_success
    for content in body + b" ", iter([body, b" "]):
        assert "MLES_MAX_BODY" in problem(site.anyone.post("/classify", content=content), 413)


def test_a_body_that_never_comes_is_given_up_on(site, monkeypatch):
    monkeypatch.setenv("MLES_MAX_BODY_SECONDS", "0")
    with socket.create_connection(("127.0.0.1", site.port), timeout=60) as client:
        head = "POST /api/models/news/classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9"
        client.sendall(f"{head}\r\n\r\n".encode())
        assert client.recv(100).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize(
    ("limit", "options"),
    [("BATCH", {}), ("HITS", {"top": 2}), ("EXPLANATIONS", {"explain": True})],
)
def test_too_large_a_batch_is_refused(site, monkeypatch, limit, options):
    monkeypatch.setenv(f"MLES_MAX_{limit}", "2")
    refused = site.anyone.post("/classify-batch", json={"documents": [QUESTION] * 3, **options})
    assert f"MLES_MAX_{limit}" in problem(refused, 422)


def test_malformed_requests_get_a_problem_that_names_the_cause(site):
    for content, status, cause in (
        (b"{", 400, "not JSON"),
        (b'{"text": "\xff"}', 400, "UTF-8"),
        (b'{"text": 1}', 422, "$.text"),
        (b'{"text": "", "tpo": 1}', 422, "tpo"),
        (b'{"text": "", "top": 0}', 422, "$.top"),
        (b'{"text": "", "method": "svm"}', 422, "$.method"),
    ):
        assert cause in problem(site.anyone.post("/classify", content=content), status)
    nested = b'{"documents": [{"x": ' + b"[" * 200_000
    problem(site.anyone.post("/classify-batch", content=nested), 400)
    problem(site.anyone.get(f"{site.url}/console/..%2Fapp.py"), 404)
    problem(wrong_method := site.anyone.get("/classify"), 405)
    assert wrong_method.headers["allow"] == "POST"


@pytest.mark.parametrize(("limit", "value"), [("REQUESTS", "2"), ("WAITING", "0")])
def test_overload_is_refused_at_once_and_health_still_answers(
    serve, news_model, monkeypatch, limit, value
):
    monkeypatch.setenv(f"MLES_MAX_{limit}", value)
    begun, may_finish = threading.Semaphore(0), threading.Event()

    def stalled(*_):
        begun.release()
        may_finish.wait(60)
        return []

    monkeypatch.setattr(overview, "categories", stalled)
    site = serve(news_model)
    with ThreadPoolExecutor(2) as pool:
        admitted = [pool.submit(site.anyone.get, "/categories") for _ in range(2)]
        assert all(begun.acquire(timeout=60) for _ in admitted)
        refused, health = site.anyone.get("/categories"), site.anyone.get(f"{site.url}/health")
        may_finish.set()
    problem(refused, 503)
    assert refused.headers["retry-after"]
    assert health.is_success
    assert all(each.result().is_success for each in admitted)


def test_a_bug_is_logged_and_not_shown(site, monkeypatch, caplog):
    monkeypatch.setattr(ServedCommit, "classify", lambda *_: {}["a secret"])
    assert "secret" not in problem(site.anyone.post("/classify", json=QUESTION), 500)
    assert "a secret" in caplog.text


def test_trouble_with_the_directory_names_no_path_and_answers_go_on(site):
    site.service.model("news").categorizer._store._wait = 0
    with Categorizer.open(site.path) as other, other.transaction():
        detail = problem(site.editor.post("/forget", json={"ids": ["1"]}), 409)
    assert detail.startswith("news is being changed")
    shutil.rmtree(site.path)
    assert str(site.path) not in problem(site.editor.post("/forget", json={"ids": ["1"]}), 503)
    assert site.anyone.post("/classify", json=QUESTION).is_success
    assert site.anyone.get(f"{site.url}/api/models").is_success


def test_notes_need_the_token_and_survive_an_edit_of_rules_read_without_it(site):
    rule = {"negative": ["olive"], "note": "A client complained."}
    site.editor.put("/rule", json={"category": "energy", "rule": rule, "expected": None})
    read = site.anyone.get("/rules")
    assert "client" not in read.text
    hidden = read.json()["rules"]["energy"]
    assert site.editor.put("/rules", json=read.json()).is_success
    change = {"category": "energy", "rule": hidden | {"negative": ["palm"]}, "expected": hidden}
    assert site.editor.put("/rule", json=change).is_success
    assert site.editor.get("/rules").json()["rules"] == {"energy": rule | {"negative": ["palm"]}}


@pytest.mark.parametrize(("limit", "value"), [("EXPLAINED", 100), ("MARKED", 200)])
def test_explaining_is_bounded_by_length_and_by_length_times_hits(site, monkeypatch, limit, value):
    monkeypatch.setenv(f"MLES_MAX_{limit}", str(value))
    long, short = ({"text": "wheat oil match " * copies} for copies in (8, 2))
    assert site.anyone.post("/explain", json=short | {"top": 3}).is_success
    for path, body in (
        ("/explain", long),
        ("/explain", {"text": "", "title": long["text"]}),
        ("/classify", long | {"explain": True}),
        ("/classify-batch", {"documents": [short] * 4, "explain": True}),
    ):
        assert f"MLES_MAX_{limit}" in problem(site.anyone.post(path, json=body | {"top": 3}), 422)


def test_a_read_only_server_refuses_every_edit_and_still_shows_examples(serve, news_model):
    site = serve(news_model, read_only=True)
    paths, refused = site.anyone.get(f"{site.url}/openapi.json").json()["paths"], 0
    for path, methods in paths.items():
        for method, operation in methods.items():
            if method != "get" and operation["operationId"] not in OPEN_POSTS | TRAINING_TEXT:
                answer = site.editor.request(method, site.url + path.format(model="news"))
                refused += "read-only" in problem(answer, 403)
    assert refused >= 9
    assert site.editor.get("/example", params={"id": "1"}).is_success


def test_each_edit_is_logged_under_its_tokens_name(site, caplog):
    caplog.set_level("INFO", "lucene_mles.edits")
    for id, token in enumerate(site.tokens.values(), 1):
        headers = {"Authorization": f"Bearer {token}"}
        assert site.anyone.post("/forget", json={"ids": [str(id)]}, headers=headers).is_success
    assert [each.split()[1:3] for each in caplog.messages] == [
        ["editor:", "forget"],
        ["colleague:", "forget"],
    ]
