"""The routes, and the server that runs them."""

import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import APIKeyHeader
from fastapi_offline import FastAPIOffline

from recsys.compute.top_n import NOTHING
from recsys.errors import InputError
from recsys.recommending.item_lists import Relation
from recsys.recommending.lists import Lists
from recsys.recommending.recommender import Recommender
from recsys.recommending.rules import Rules
from recsys.recommending.scorer import BASES
from recsys.service.http.guard import LOOPBACK, Guard
from recsys.service.http.model_file import ModelFile, Served
from recsys.service.http.queries import documented, parsed
from recsys.service.http.schemas import ItemQuery, ListRules, Reply, UserQuery, VisitorBody

_SHORTEST_KEY = 16
_NO_TELEMETRY = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)  # addresses hold ids
_BASES = BASES.tolist()


def serve(path: Path, host: str, port: int, key: str | None) -> None:
    if host not in LOOPBACK and not key:
        raise InputError(
            f"Lists reveal what people have taken, so {host} needs an API key. Set RECSYS_API_KEY."
        )
    if key and not (len(key) >= _SHORTEST_KEY and key.isascii()):
        raise InputError(
            f"The API key is easy to guess or to garble. Use {_SHORTEST_KEY} or more ASCII characters."
        )
    model = ModelFile(path)
    # Bound here, so that a port in use is an error like any other.
    with socket.create_server(
        (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
    ) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print(f"Serving {path.name} at http://{host}:{listener.getsockname()[1]}/docs", flush=True)
        model.follow()
        # An access log would hold users' ids.
        config = uvicorn.Config(
            Guard(create_app(model, bool(key)), key), access_log=False, proxy_headers=False, ws="none"
        )
        uvicorn.Server(config).run([listener])


def create_app(model: ModelFile, has_key: bool) -> FastAPI:
    """The routes are `async` although they compute: a list takes less time than the step to a thread."""
    app = FastAPIOffline(
        title="Recsys Lab",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry=_NO_TELEMETRY,
    )
    # `Guard` checks the key. This only gives the docs a box for it.
    keyed = [Depends(APIKeyHeader(name="X-API-Key", auto_error=False))] if has_key else []
    lists: dict[str, Any] = {"response_model": Reply, "dependencies": keyed}

    def answer(
        asked: ListRules, make: Callable[[Recommender, Rules], Lists], basis: str = ""
    ) -> JSONResponse:
        served = model.current
        try:
            return JSONResponse(_reply(served, make(served.fitted, Rules.among(vars(asked))), basis))
        except InputError as error:
            return _refused([{"loc": [_parameter(asked, served.fitted)], "msg": str(error)}])

    def for_items(relation: Relation, asked: ItemQuery) -> JSONResponse:
        items, basket = asked.item, len(asked.item) > 1
        return answer(
            asked,
            lambda fitted, rules: fitted.item_lists(relation, items, asked.n, basket, rules, "trending"),
            relation,
        )

    @app.get("/recommend", openapi_extra=documented(UserQuery), **lists)
    async def recommend(request: Request) -> JSONResponse:
        """A user's list."""
        asked = parsed(UserQuery, request)
        return answer(
            asked, lambda fitted, rules: fitted.lists([asked.user], asked.n, asked.reasons, rules, "trending")
        )

    @app.post("/recommend", **lists)
    async def recommend_for(asked: VisitorBody) -> JSONResponse:
        """A visitor's list, from their recent items."""
        given = asked.items, asked.user, asked.n, asked.reasons, asked.focus
        return answer(asked, lambda fitted, rules: fitted.list_for(*given, rules, "trending"))

    @app.get("/together", openapi_extra=documented(ItemQuery), **lists)
    async def together(request: Request) -> JSONResponse:
        """What is bought together with an item, or add-ons for a basket."""
        return for_items("together", parsed(ItemQuery, request))

    @app.get("/similar", openapi_extra=documented(ItemQuery), **lists)
    async def similar(request: Request) -> JSONResponse:
        """The items most like one, or like several."""
        return for_items("similar", parsed(ItemQuery, request))

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Which model answers, and when it was loaded, in seconds since 1970."""
        served = model.current
        return {
            "status": "ok",
            "model": served.fitted.model.title,
            "loaded": served.loaded,
            "problem": model.problem or None,
        }

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return _refused([{"loc": each["loc"], "msg": each["msg"]} for each in error.errors()[:20]])

    return app


def _refused(problems: list[dict[str, Any]]) -> JSONResponse:
    """Without the input, which may be large, or a NaN that JSON can't hold."""
    return JSONResponse({"detail": [{"type": "value_error", **each} for each in problems]}, 422)


def _parameter(asked: ListRules, fitted: Recommender) -> str:
    """The one that a model can refuse although its form is right."""
    if not set(asked.categories or ()) <= set(fitted.ratings.catalog.category_names):
        return "categories"
    return (
        "order"
        if getattr(asked, "order", "") == "rating" and not fitted.scorer.ranks_by_rating()
        else "items"
    )


def _reply(served: Served, found: Lists, basis: str) -> dict[str, Any]:
    ids, names, attrs, count = served.ids, served.names, found.attrs, len(found.items)
    is_trending = bool(attrs.get("trending") or attrs.get("popular", "unknown_users" in attrs))
    because = [()] * count if found.because is None else found.because.tolist()
    bases = (
        ["trending" if is_trending else basis] * count
        if found.bases is None
        else [_BASES[each] for each in found.bases.tolist()]
    )
    entries = [
        {
            "item": ids[item],
            "name": names[item],
            "score": score,
            "because": [ids[code] for code in cited if code != NOTHING],
            "basis": kind,
        }
        for item, score, cited, kind in zip(
            found.items.tolist(), found.scores.tolist(), because, bases, strict=True
        )
    ]
    return {
        "items": entries,
        "trending": is_trending,
        "unknown_user": "unknown_users" in attrs,
        "unknown_items": attrs.get("unknown_items", []),
        "note": attrs.get("note"),
    }
