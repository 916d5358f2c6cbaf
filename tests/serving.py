"""A real `recsys serve` on loopback, and requests to it."""

import http.client
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def serving(model, key=""):
    """The port of a server for this model's file."""
    command = [sys.executable, "-m", "recsys", "serve", str(model), "--port=0"]
    with subprocess.Popen(
        command, env=os.environ | {"RECSYS_API_KEY": key}, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield int(re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())[1])
        finally:
            process.kill()


def ask(port, path, body=None, headers=None):
    """The status and the JSON of the reply. With a body, it is a POST."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    content = body if isinstance(body, bytes | None) else json.dumps(body)
    connection.request(
        "GET" if body is None else "POST",
        path,
        content,
        {"Content-Type": "application/json", **(headers or {})},
    )
    reply = connection.getresponse()
    return reply.status, json.loads(reply.read())
