"""The OpenAPI description. APIFlask derives the requests; this adds the answers, the errors and who may call what.

Views send their arrays as they are, since checking each against a model would cost more than making it. So the answers
are described here, and the tests hold every route to its description.
"""

import re
from typing import Any

from flask import current_app
from pydantic.json_schema import models_json_schema
from werkzeug.routing import Rule

from posecore.metrics import REPORT_FILES
from webapp.api.openapi.answers import Failure, Job
from webapp.api.openapi.routes import ANSWERS, FILE_BODIES, OR_A_JOB, Files
from webapp.security import CSRF_HEADER
from webapp.team.roles import rule_of

_ERRORS = {
    400: "The body is not JSON, or is nested too deeply",
    401: "No session or token, or a session's write without its CSRF token",
    403: "Not for this role, not the caller's clip, a wrong password, or a request from another site",
    404: "There is no such thing",
    409: "`media` is not this clip's",
    413: "The body is over the route's limit",
    422: "The request cannot be done. Nothing has changed",
    429: "Too many wrong passwords",
    503: "The disk or the database failed",
}
_ONLY_FROM = {409: {"edits.make_edit"}, 429: {"accounts.log_in", "accounts.change_password"}}
_PATH_TEXTS: dict[str, dict[str, Any]] = {"name": {"enum": [*REPORT_FILES]}, "upload": {"pattern": "^[0-9a-f]{16}$"}}
_BYTES = {"schema": {"type": "string", "format": "binary"}}
_SCHEMAS = "#/components/schemas/"


def complete(spec: dict[str, Any]) -> dict[str, Any]:
    models: list[Any] = [Failure, *(model for _, model in ANSWERS.values() if not isinstance(model, Files))]
    _, found = models_json_schema([(model, "serialization") for model in models], ref_template=_SCHEMAS + "{model}")
    requests = {name: schema for name, schema in spec["components"]["schemas"].items() if not name.endswith("Error")}
    cookie = current_app.config["SESSION_COOKIE_NAME"]
    spec["components"] = {
        "schemas": requests | found["$defs"],
        "securitySchemes": {
            "token": {"type": "http", "scheme": "bearer"},
            "session": {
                "type": "apiKey",
                "in": "cookie",
                "name": cookie,
                "description": f"Writes also need the header {CSRF_HEADER}, from GET /api/session.",
            },
        },
    }
    for route in current_app.url_map.iter_rules():
        operations = spec["paths"].get(re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route.rule), {})
        for method in (route.methods or set()) & {method.upper() for method in operations}:
            _describe(operations[method.lower()], route, method)
    return spec


def _describe(operation: dict[str, Any], route: Rule, method: str) -> None:
    rule = rule_of(current_app.view_functions[route.endpoint])
    role = rule and rule.role
    operation |= {
        "operationId": route.endpoint,
        "x-role": role,
        "security": [] if role == "anyone" else [{"token": []}, {"session": []}],
    }
    if route.endpoint in FILE_BODIES:
        operation["requestBody"] = {"content": {FILE_BODIES[route.endpoint]: _BYTES}}
    if "requestBody" in operation:
        operation["requestBody"]["required"] = True
    for parameter in operation["parameters"]:
        if parameter["in"] == "path":
            is_number = parameter["schema"]["type"] == "integer"
            parameter["schema"] |= {"minimum": 0} if is_number else _PATH_TEXTS.get(parameter["name"], {})
    if route.endpoint in ANSWERS:
        status, model = ANSWERS[route.endpoint]
        content = _files(model) if isinstance(model, Files) else _json(model)
        operation["responses"] = {str(status): {"description": "Done", "content": content}} | {
            str(code): {"description": cause, "content": _json(Failure)}
            for code, cause in _ERRORS.items()
            if route.endpoint in _ONLY_FROM.get(code, [route.endpoint]) and (method != "GET" or code not in (400, 413))
        }
    if route.endpoint in OR_A_JOB:
        operation["responses"]["202"] = {"description": "Started", "content": _json(Job)}


def _files(kinds: Files) -> dict[str, Any]:
    return {kind: {"schema": {"type": "object"}} if kind == "application/json" else _BYTES for kind in kinds}


def _json(model: type) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": _SCHEMAS + model.__name__}}}
