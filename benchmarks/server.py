"""A model served by the real command."""

import os
import re
import secrets
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

TOKEN = secrets.token_urlsafe()


@contextmanager
def served(model: Path, **settings: str) -> Iterator[str]:
    """Its address. `settings` are environment variables."""
    command = [sys.executable, "-m", "lucene_mles", "serve", model, "--port", "0"]
    environment = os.environ | {"MLES_TOKEN": TOKEN, **settings}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            address = re.search(r"http://[\d.]+:\d+", said := server.stderr.readline())
            if not address:
                raise RuntimeError(f"The server did not start: {said}")
            # Each edit is logged, and a full pipe would stop the server.
            threading.Thread(target=server.stderr.read, daemon=True).start()
            httpx.get(f"{address[0]}/health", trust_env=False).raise_for_status()
            yield address[0]
        finally:
            server.terminate()
