"""Requests a second, beside a minimal FastAPI wrapper around implicit: python -m benchmarks.serving

Each server is one Uvicorn process. The client keeps one connection open, and asks for one user after another.
"""

import http.client
import socket
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import uvicorn
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from threadpoolctl import threadpool_limits

import recsys
from benchmarks.latency import fitted_pair
from tests.serving import serving

SECONDS, ROUNDS = 2, 5


def serve_implicit(listener: socket.socket) -> None:
    ours, model, matrix = fitted_pair()
    users, ids = {id: code for code, id in enumerate(ours.ratings.users)}, ours.ratings.items.tolist()
    app = FastAPI()

    @app.get("/recommend")
    async def recommend(user: str, n: int = 10, reasons: int = 3) -> JSONResponse:
        code, weights, entries = users[user], None, []
        for item, score in zip(
            *(each.tolist() for each in model.recommend(code, matrix[code], n)), strict=True
        ):
            top: Any = ()
            if reasons:
                _, top, weights = model.explain(code, matrix, item, weights, N=reasons)
            entries.append(
                {"item": ids[item], "name": ids[item], "score": score, "because": [ids[k] for k, _ in top]}
            )
        return JSONResponse({"items": entries})

    with threadpool_limits(1, "blas"):
        uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning")).run([listener])


def latencies(port: int, users: list[str], query: str, seconds: float = SECONDS) -> list[float]:
    connection, times = http.client.HTTPConnection("127.0.0.1", port), list[float]()
    while sum(times) < seconds:
        started = time.perf_counter()
        connection.request("GET", f"/recommend?user={users[len(times) % len(users)]}&{query}")
        if (reply := connection.getresponse()).status != 200:
            raise RuntimeError(reply.read())
        reply.read()
        times.append(time.perf_counter() - started)
    return times


def main() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    get_context("spawn").Process(target=serve_implicit, args=(listener,), daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        (fitted := fitted_pair()[0]).save(path := Path(folder) / "model.recsys")
        with serving(path) as port:
            ports, users = (
                {"ours": port, "implicit": listener.getsockname()[1]},
                fitted.ratings.users.tolist(),
            )
            for query in ("reasons=0", "reasons=3"):
                rounds = [
                    [1 / np.mean(latencies(each, users, query)) for each in ports.values()]
                    for _ in range(ROUNDS)
                ]
                print(
                    query,
                    dict(zip(ports, np.median(rounds, axis=0).round().tolist(), strict=True)),
                    "requests a second",
                )
        (best := recsys.auto(recsys.shop_sample(), repeats=True).ranker).save(path)
        with serving(path) as port:
            times = 1000 * np.percentile(
                latencies(port, best.ratings.users.tolist(), "reasons=3", 20), [50, 99]
            )
            print(f"Auto's {best.model.title}: {times[0]:.1f} ms, and {times[1]:.1f} at the 99th percentile")


if __name__ == "__main__":
    main()
