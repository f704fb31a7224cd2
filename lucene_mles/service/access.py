"""Who may ask: checks of a request's host, origin and token."""

import base64
import hmac
import ipaddress
from collections.abc import Collection, Mapping
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException

Headers = Mapping[bytes, bytes]


def require_known_host(headers: Headers, names: Collection[str]) -> None:
    """Against DNS rebinding, which needs a name: any IP address may be used."""
    name = _name_in(headers.get(b"host", b""))
    if name is not None and name not in names:
        raise HTTPException(
            403, f'This server does not answer to the name "{name}". See --allow-host.'
        )


def require_own_origin(headers: Headers, is_console_page: bool) -> None:
    """Browsers say which page asks; other clients say nothing. Any page may link to the console."""
    origin, site = headers.get(b"origin"), headers.get(b"sec-fetch-site", b"none")
    is_foreign = origin is not None and origin.partition(b"://")[2] != headers.get(b"host")
    if is_foreign or (site not in (b"none", b"same-origin") and not is_console_page):
        raise HTTPException(403, "Requests from pages of another origin are refused.")


def holder_of(authorization: str, tokens: Mapping[str, str]) -> str | None:
    """The name of the token given, if it is one of these.

    It comes as a bearer token; or as a password, which a client without headers can put in its URL.
    """
    scheme, _, credentials = authorization.partition(" ")
    given = credentials.strip().encode("latin-1")
    if scheme.lower() == "basic":
        try:
            given = base64.b64decode(given).partition(b":")[2]
        except ValueError:
            return None
    elif scheme.lower() != "bearer":
        return None
    names = [name for name, token in tokens.items() if hmac.compare_digest(given, token.encode())]
    return names[0] if names else None


@lru_cache(64)
def _name_in(host: bytes) -> str | None:
    """None for an IP address."""
    name = host.decode("latin-1")
    try:
        name = urlsplit(f"//{name}").hostname or ""
        ipaddress.ip_address(name)
    except ValueError:
        return name.removesuffix(".")
    return None
