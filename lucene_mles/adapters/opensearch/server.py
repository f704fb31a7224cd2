"""Reaching a server: credentials, back-off, and its failures in the user's words."""

import os
import random
import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from time import sleep
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from opensearchpy import OpenSearch, exceptions

from lucene_mles.errors import InputError, MlesError

Json = dict[str, Any]

URL, USER, PASSWORD, TOKEN = (
    f"MLES_OPENSEARCH_{name}" for name in ("URL", "USER", "PASSWORD", "TOKEN")
)
TIMEOUT = 120.0
TOO_MANY_REQUESTS = 429
UNAVAILABLE = (502, 503, 504)
PAUSES = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 30.0)  # Seconds before each retry, at most.
_ADVICE = {  # By words in the reason for a refusal that no pause will end.
    "flood-stage": "Free some of its disk.",
    "Point In Time contexts": "Close some, or wait for them to expire.",
    "missing shards": "Run this again once the index is no longer red.",
}


class OpenSearchError(MlesError):
    """The server cannot be reached, or refused a request."""


def connect(
    url: str | None = None, *, ca_certs: str | Path | None = None, verify: bool = True
) -> OpenSearch:
    """A client with the environment's credentials. Any other `OpenSearch` client works too."""
    address = _parsed(url or os.environ.get(URL, ""))
    if ca_certs and not Path(ca_certs).is_file():
        raise InputError(f"{ca_certs}: no such file. Name a PEM file of trusted certificates.")
    is_secure = address.scheme == "https"
    # Hosts are shown in the client's repr and logs, and headers are not.
    host = {
        "host": address.hostname,
        "port": address.port or (443 if is_secure else 80),
        "use_ssl": is_secure,
        "url_prefix": address.path.strip("/"),
    }
    return OpenSearch(
        [host],
        headers=_authorization(address),
        verify_certs=verify,
        ca_certs=ca_certs and str(ca_certs),
        ssl_show_warn=False,
        timeout=TIMEOUT,
        pool_maxsize=32,
        retry_on_status=(),  # The client would try again at once; `call` pauses first.
    )


def attempts(retries: int | None = None) -> Iterator[bool]:
    """Yields whether this attempt is the last, after a pause that grows. Jitter parts threads."""
    for pause in PAUSES[:retries]:
        yield False
        sleep(pause * random.uniform(0.5, 1))
    yield True


def call(where: str, request: Callable[..., Any], **arguments: Any) -> Any:
    """One of the client's methods, tried again for as long as waiting may help."""
    with explained(where):
        return persisting(partial(request, **arguments))


def persisting(request: Callable[[], Any], retries: int | None = None) -> Any:
    for is_last in attempts(retries):
        try:
            return request()
        except exceptions.TransportError as error:
            if is_last or not may_pass(error.status_code, error.info):
                raise
    raise AssertionError("The last attempt returns or raises.")


def may_pass(status: object, answer: Any) -> bool:
    """Whether waiting may help. A full disk, a limit and a lost shard have these statuses too."""
    error = answer.get("error") if isinstance(answer, dict) else None
    return status in (TOO_MANY_REQUESTS, *UNAVAILABLE) and not _advice(error)


def index_named(index: str) -> str:
    """How messages name an index. The client would take an empty name for every index."""
    if not index.strip(" ,") or "/" in index:
        raise InputError("Name an index, an alias or a pattern. The server's address goes apart.")
    return f'Index "{index}"'


def reason_of(error: Any) -> str:
    """The server's JSON description of an error, on one line."""
    if not isinstance(error, dict):
        return str(error)
    cause = (error.get("root_cause") or [error])[0]
    if not cause.get("reason") and (deeper := cause.get("caused_by") or error.get("caused_by")):
        return reason_of(deeper)
    reason = str(cause.get("reason") or "no reason given")
    if cause.get("type") == "security_exception":  # Its reason goes on to name the user.
        lacking = re.match(r"no permissions for \[\S*\]", reason)
        reason = lacking[0] if lacking else "not permitted"
    return f"{reason.splitlines()[0].partition('. Consider')[0].rstrip('.;')} ({cause.get('type')})"


@contextmanager
def explained(where: str) -> Iterator[None]:
    try:
        yield
    except exceptions.TransportError as error:
        raise OpenSearchError(f"{where}: {_explanation(error)}") from None
    except exceptions.SerializationError:
        raise OpenSearchError(
            f"{where}: the answer is not JSON. Check that the address is OpenSearch's."
        ) from None


def _explanation(error: exceptions.TransportError) -> str:
    if isinstance(error, exceptions.SSLError):
        return (
            f"TLS failed: {error.error}. If a private authority signed the server's certificate, "
            "name its own with `ca_certs=...`; if the server has no TLS, use http://."
        )
    if isinstance(error, exceptions.ConnectionError):
        return f"the server did not answer: {error.error}. Check its address, and that it runs."
    if error.status_code == 401:
        return f"the server wants valid credentials. Set {USER} and {PASSWORD}, or {TOKEN}."
    cause = error.info.get("error") if isinstance(error.info, dict) else None
    if may_pass(error.status_code, error.info):
        state = "too busy" if error.status_code == TOO_MANY_REQUESTS else "unavailable"
        return (
            f"the server is still {state} ({error.status_code}) after several tries"
            f"{f': {reason_of(cause)}' if cause else ''}. Run this again later."
        )
    if error.error == "index_not_found_exception":
        return "the server has no such index or alias. Check the name."
    if cause:
        return f"the server refused: {reason_of(cause)}. {_advice(cause)}".strip()
    return f"the server answered {error.status_code}. Check that the address is OpenSearch's."


def _advice(error: Any) -> str:
    return next((advice for words, advice in _ADVICE.items() if words in str(error)), "")


def _parsed(url: str) -> SplitResult:
    """No message quotes the address, which may hold a password."""
    if not url:
        raise InputError(f"Name the OpenSearch server with `url=...`, or in {URL}.")
    try:
        address = urlsplit(url.strip())
        # A password with a bare / ? or # ends the host early, and would pass for the path.
        is_whole = "@" not in address.path and not address.query and not address.fragment
        if address.scheme in ("http", "https") and address.hostname and is_whole:
            _ = address.port  # Raises unless it is a port.
            return address
    except ValueError:
        pass
    raise InputError(
        "The server's address must look like https://HOST:PORT. "
        f"Credentials go in {USER} and {PASSWORD}."
    )


def _authorization(address: SplitResult) -> dict[str, str]:
    user, password, token = (os.environ.get(name, "") for name in (USER, PASSWORD, TOKEN))
    if address.username:
        user, password = unquote(address.username), unquote(address.password or "") or password
    if user:
        pair = os.fsencode(f"{user}:{password}")
        return {"authorization": f"Basic {b64encode(pair).decode()}"}
    if password:
        raise InputError(f"{PASSWORD} is set without {USER}. Set both.")
    if not re.fullmatch(r"[!-~]*", token := token.strip()):  # http.client's refusal would quote it.
        raise InputError(f"{TOKEN} holds spaces or other characters that no token has.")
    return {"authorization": f"Bearer {token}"} if token else {}
