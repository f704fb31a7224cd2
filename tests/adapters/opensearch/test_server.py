import logging
import shutil
import socket
import ssl
import subprocess
import traceback
from base64 import b64encode

import pytest

from lucene_mles import MlesError

USER, SECRET = "librarian", "s3cret-pässword"
BASIC = b64encode(f"{USER}:{SECRET}".encode()).decode()


def refusal(adapter, *arguments, **options):
    """All that a user would see of the error."""
    with pytest.raises(MlesError) as caught:
        list(adapter.read_index(adapter.connect(*arguments, **options), "mles-absent"))
    return "".join(traceback.format_exception(caught.value))


def test_there_is_no_default_server(adapter):
    assert "Name the OpenSearch server" in refusal(adapter)


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize("in_url", [False, True])
@pytest.mark.parametrize("status", [401, 403, 502])
def test_credentials_reach_the_server_and_no_log_message_or_repr(
    adapter, proxy, monkeypatch, caplog, in_url, status
):
    caplog.set_level(logging.DEBUG)
    url = proxy.url.replace("//", f"//{USER}:{SECRET}@") if in_url else proxy.url
    if not in_url:
        monkeypatch.setenv("MLES_OPENSEARCH_USER", USER)
        monkeypatch.setenv("MLES_OPENSEARCH_PASSWORD", SECRET)
    reason = f"no permissions for [indices:admin/mappings/get] and User [name={USER}]"
    denial = {"error": {"type": "security_exception", "reason": reason}}
    proxy.intercept = lambda path, body: (status, denial)
    message, client = refusal(adapter, url), adapter.connect(url)
    shown = message + caplog.text + repr(client) + repr(client.transport.get_connection())
    assert proxy.authorizations == {f"Basic {BASIC}"}
    assert "s3cret" not in shown
    assert BASIC not in shown
    assert USER not in message
    assert ("MLES_OPENSEARCH_PASSWORD" if status == 401 else "no permissions for") in message


def test_a_token_and_the_address_can_come_from_the_environment(adapter, proxy, monkeypatch):
    monkeypatch.setenv("MLES_OPENSEARCH_URL", proxy.url)
    monkeypatch.setenv("MLES_OPENSEARCH_TOKEN", "s3cret\n")
    assert "no such index" in refusal(adapter)
    assert proxy.authorizations == {"Bearer s3cret"}
    monkeypatch.setenv("MLES_OPENSEARCH_TOKEN", "s3cret\nmore")
    assert "s3cret" not in refusal(adapter)


@pytest.mark.parametrize(
    "url",
    [
        "me:s3cret@127.0.0.1:1",
        "http://me:s3cret/x@127.0.0.1:1",
        "http://me:12/s3cret@127.0.0.1:1",
        "http://me:12#s3cret@127.0.0.1:1",
        "http://me:[s3cret@127.0.0.1:1",
        "http://127.0.0.1:1/?password=s3cret",
        "http://me:s3cret",
    ],
)
def test_a_malformed_address_is_not_quoted(adapter, url):
    with pytest.raises(MlesError, match="must look like") as caught:
        adapter.connect(url)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))


def test_a_server_that_is_down_gets_one_line(adapter, mles, news_model):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://{USER}:{SECRET}@127.0.0.1:{deaf.getsockname()[1]}"
        run = mles("opensearch", "tag", news_model.path, "--index", "news", "--url", url)
    assert (run.code, run.err.count("\n")) == (1, 1)
    assert "did not answer" in run.err
    assert "s3cret" not in run.err


@pytest.mark.parametrize("answer", [(200, "<p>Hello"), (404, "<p>Gone"), (200, {"status": "ok"})])
def test_another_kind_of_server_is_recognised(adapter, proxy, answer):
    proxy.intercept = lambda path, body: answer
    assert "the address is OpenSearch's" in refusal(adapter, proxy.url)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_a_certificate_is_verified_unless_the_user_says_otherwise(
    adapter, unstarted_proxy, serving, tmp_path
):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    unstarted_proxy.socket = context.wrap_socket(unstarted_proxy.socket, server_side=True)
    url = serving(unstarted_proxy).url.replace("http", "https")
    assert "certificate verify failed" in refusal(adapter, url)
    assert "no such index" in refusal(adapter, url, ca_certs=tmp_path / "certificate.pem")
    assert "no such index" in refusal(adapter, url, verify=False)
