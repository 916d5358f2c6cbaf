"""A query string as a checked model. FastAPI's own way takes longer than a list."""

from functools import cache
from typing import Any, TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

Asked = TypeVar("Asked", bound=BaseModel)


def parsed(kind: type[Asked], request: Request) -> Asked:
    query, lists = request.query_params, _lists(kind)
    try:
        return kind.model_validate(
            {name: query.getlist(name) if name in lists else query[name] for name in query}
        )
    except ValidationError as error:
        raise RequestValidationError(
            [each | {"loc": ("query", *each["loc"])} for each in error.errors()]
        ) from None


def documented(kind: type[BaseModel]) -> dict[str, Any]:
    """Its fields as a route's parameters in OpenAPI."""
    schema = kind.model_json_schema()
    parameters = [
        {
            "name": name,
            "in": "query",
            "required": name in schema["required"],
            "description": field["description"],
            "schema": field,
        }
        for name, field in schema["properties"].items()
    ]
    return {"parameters": parameters}


@cache
def _lists(kind: type[BaseModel]) -> set[str]:
    fields = kind.model_json_schema()["properties"]
    return {name for name, field in fields.items() if field.get("anyOf", [field])[0]["type"] == "array"}
