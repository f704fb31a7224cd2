"""`mles serve`."""

import gc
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
) -> None:
    """Serve the HTTP API and the console.

    Edits, and reading training text, need the token in MLES_TOKEN, or else the one shown.
    """
    if not all(map(find_spec, EXTRA)):
        raise InputError('`mles serve` needs the extra "serve": see docs/installing.md.')
    from lucene_mles.service import limits, server
    from lucene_mles.service.app import create_app
    from lucene_mles.service.state import open_service

    for limit in limits.ALL:
        limit.check(0, "A setting")  # A malformed one stops the start, and not each request.
    chosen = os.environ.get("MLES_TOKEN")
    if chosen and not re.fullmatch(r"[!-~]+", chosen):
        raise InputError("MLES_TOKEN must be printable ASCII without spaces, to fit in a header.")
    token = chosen or secrets.token_urlsafe(24)
    with server.listen(host, port) as listener, open_service(models, token) as service:
        running = server.server_for(create_app(service, [host, *(allow_host or ())]))
        # uvicorn raises its signal again once it has stopped, which would skip closing the models.
        for stop in signal.SIGINT, signal.SIGTERM:
            signal.signal(stop, running.handle_exit)
        address = server.address_of(listener)
        say(f"Serving {', '.join(service.models)} at {address}. Ctrl-C stops.")
        if not ip_address(listener.getsockname()[0]).is_loopback:
            say("Other machines can connect, without encryption. Put a TLS proxy in front.")
        say(f"Console: {address}/" + ("" if chosen else f"#token={token}"))
        say(f"Edits need the token {'in MLES_TOKEN' if chosen else 'at the end of that link'}.")
        gc.freeze()  # Or each full collection would stop the loop to walk every imported library.
        sys.setswitchinterval(SWITCH_SECONDS)
        running.run([listener])
