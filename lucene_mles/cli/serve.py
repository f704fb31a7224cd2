"""`mles serve`."""

import gc
import logging
import os
import re
import secrets
import signal
import sys
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lucene_mles.cli.terminal import say
from lucene_mles.errors import InputError

EXTRA = "starlette", "uvicorn", "prometheus_client"
# Every kernel releases the GIL. At Python's 5 ms, a request would wait that long several times
# over to get it back from a thread that is editing.
SWITCH_SECONDS = 0.0002
UNNAMED = "token"


def serve(
    models: Annotated[
        list[Path], Argument(metavar="MODEL...", help="Each is served under its directory's name.")
    ],
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Answer to this DNS name too. May be repeated."),
    ] = None,
    read_only: Annotated[
        bool, Option("--read-only", help="Refuse every edit, even with a token.")
    ] = False,
) -> None:
    """Serve the HTTP API and the console.

    Edits, and reading training text, need a token: the one in MLES_TOKEN, one of the NAME=TOKEN
    pairs in MLES_TOKENS, or else the one shown.
    """
    if not all(map(find_spec, EXTRA)):
        raise InputError('`mles serve` needs the extra "serve": see docs/installing.md.')
    from lucene_mles.service import limits, server
    from lucene_mles.service.app import create_app
    from lucene_mles.service.state import open_service

    for limit in limits.ALL:
        limit.check(0, "A setting")  # A malformed one stops the start, and not each request.
    chosen = _chosen_tokens()
    tokens = chosen or {UNNAMED: secrets.token_urlsafe(24)}
    logging.getLogger("lucene_mles.edits").setLevel(logging.INFO)
    with server.listen(host, port) as listener, open_service(models, tokens, read_only) as service:
        running = server.server_for(create_app(service, [host, *(allow_host or ())]))
        # uvicorn raises its signal again once it has stopped, which would skip closing the models.
        for stop in signal.SIGINT, signal.SIGTERM:
            signal.signal(stop, running.handle_exit)
        address = server.address_of(listener)
        say(f"Serving {', '.join(service.models)} at {address}. Ctrl-C stops.")
        if not ip_address(listener.getsockname()[0]).is_loopback:
            say("Other machines can connect, without encryption. Put a TLS proxy in front.")
        say(f"Console: {address}/" + ("" if chosen else f"#token={tokens[UNNAMED]}"))
        guarded = "Edits are refused. Training texts need" if read_only else "Edits need"
        which = "a token from the environment" if chosen else "the token at the end of that link"
        say(f"{guarded} {which}.")
        gc.freeze()  # Or each full collection would stop the loop to walk every imported library.
        sys.setswitchinterval(SWITCH_SECONDS)
        running.run([listener])


def _chosen_tokens() -> dict[str, str]:
    """By name. No message shows any part of a setting, since that may be the secret."""
    pairs = [
        each.partition("=")[::2] for each in re.findall(r"[^\s,]+", os.getenv("MLES_TOKENS", ""))
    ]
    for at, (name, token) in enumerate(pairs, 1):
        if not re.fullmatch(r"[\w.@-]+", name) or not re.fullmatch(r"(?!=)[!-~]+", token):
            raise InputError(
                f"MLES_TOKENS, entry {at}: write NAME=TOKEN, with commas between the entries, "
                "a name of one word, and a token of printable ASCII."
            )
    if single := os.getenv("MLES_TOKEN"):
        if not re.fullmatch(r"[!-~]+", single):
            raise InputError(
                "MLES_TOKEN must be printable ASCII without spaces, to fit in a header."
            )
        pairs.append((UNNAMED, single))
    if any(len(set(column)) < len(pairs) for column in zip(*pairs, strict=True)):
        raise InputError("MLES_TOKENS: each name and each token may be given only once.")
    return dict(pairs)
