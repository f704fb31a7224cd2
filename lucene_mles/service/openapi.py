"""The OpenAPI document, derived from the operations' annotations and docstrings."""

import inspect
from collections.abc import Sequence
from importlib.metadata import version
from types import NoneType
from typing import Any

import msgspec

from lucene_mles.service.decoding import FORM
from lucene_mles.service.operations import Operation, Operations
from lucene_mles.service.problems import MEDIA_TYPE, Problem

Json = dict[str, Any]
JSON = "application/json"
REFERENCE = "#/components/schemas/{name}"


def document(groups: Sequence[Operations], models: Sequence[str]) -> Json:
    kinds = [Problem] + [
        kind
        for group in groups
        for operation in group
        for name, kind in operation.types.items()
        if name in ("body", "form", "return")
    ]
    described, components = msgspec.json.schema_components(kinds, ref_template=REFERENCE)
    schemas = dict(zip(kinds, described, strict=True))
    paths: dict[str, Json] = {}
    for group in groups:
        for operation in group:
            entry = {"tags": [group.tag]} | _described(operation, schemas, models)
            paths.setdefault(operation.path, {})[operation.method.lower()] = entry
    return {
        "openapi": "3.1.0",
        "info": {"title": "lucene-mles", "version": version("lucene-mles")},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _described(operation: Operation, schemas: dict[Any, Json], models: Sequence[str]) -> Json:
    def content(media_type: str, kind: Any) -> Json:
        return {"content": {media_type: {"schema": schemas[kind]}}}

    types = operation.types
    summary, _, description = (inspect.getdoc(operation.handler) or "").partition("\n\n")
    success = (
        {"204": {"description": "Done."}}
        if types["return"] is NoneType
        else {"200": {"description": "The answer.", **content(JSON, types["return"])}}
    )
    failure = {"default": {"description": "An error.", **content(MEDIA_TYPE, Problem)}}
    entry: Json = {
        "operationId": operation.handler.__name__,
        "summary": summary,
        "description": description,
        "parameters": _parameters(types, models),
        "responses": success | failure,
        "security": [{"token": []}] if operation.needs_token else [],
    }
    for name, media_type in ("body", JSON), ("form", FORM):
        if name in types:
            entry["requestBody"] = {"required": True, **content(media_type, types[name])}
    if "file" in types:
        entry["requestBody"] = {"required": True, "content": {"application/octet-stream": {}}}
    return entry


def _parameters(types: Json, models: Sequence[str]) -> list[Json]:
    parameters: list[Json] = []
    if "model" in types:
        schema = {"type": "string", "enum": list(models)}
        parameters.append({"name": "model", "in": "path", "required": True, "schema": schema})
    if "query" in types:
        (record,) = msgspec.json.schema(types["query"])["$defs"].values()
        parameters += [
            {"name": name, "in": "query", "required": name in record["required"], "schema": schema}
            for name, schema in record["properties"].items()
        ]
    return parameters
