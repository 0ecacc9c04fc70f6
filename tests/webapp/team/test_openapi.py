"""POSEMEND_FUZZ_EXAMPLES=200 makes the run long, and POSEMEND_FUZZ_SEED changes it."""

import os
import random

import hypothesis
import pytest
import schemathesis
from openapi_spec_validator import validate
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.webapp.team.busy import make_busy
from tests.webapp.team.making import Browser

EXAMPLES, SEED = (int(os.environ.get(f"POSEMEND_FUZZ_{name}", usual)) for name, usual in (("EXAMPLES", 4), ("SEED", 0)))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
REAL_FIELDS = {
    **dict.fromkeys(("clip", "person", "other", "user", "joint", "revision"), (1, 2, 2, 3)),
    **dict.fromkeys(("frame", "first", "last"), (0, 10, 69, 70)),
    "skeleton": ("body14", "coco17"),
    "clips": ([2], [1, 2]),
    "media": (None,),
}


def test_the_description_is_valid_and_complete(api):
    spec = api.get("/openapi.json")
    validate(spec)
    for operations in spec["paths"].values():
        for operation in operations.values():
            assert operation["summary"].endswith(".") and operation["x-role"], operation["operationId"]
            assert all(answer["content"] for answer in operation["responses"].values())


def nearer(value, chance):
    """Random ids name nothing, and would never get past the first check. So most become real ones."""
    if isinstance(value, list):
        return [nearer(item, chance) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: chance.choice(REAL_FIELDS[name])
        if name in REAL_FIELDS and chance.random() < 0.8
        else nearer(item, chance)
        for name, item in value.items()
    }


@pytest.mark.filterwarnings("ignore::hypothesis.errors.HypothesisWarning")
def test_schemathesis_finds_no_server_error_and_no_answer_unlike_its_description(api, still_previews):
    real, admin = make_busy(api), Browser(api, "admin")
    headers = {"Authorization": f"Bearer {admin.post('/tokens', name='fuzzing')['secret']}"}
    schema = schemathesis.openapi.from_wsgi("/api/openapi.json", api.app, headers=headers)
    real["live"], chance, statuses = admin.post("/live")["live"], random.Random(SEED), []
    # Those that remove things come last, so that the others find them.
    for operation in sorted((one.ok() for one in schema.get_all_operations()), key=lambda one: one.method == "delete"):

        @hypothesis.seed(SEED)
        @hypothesis.settings(
            max_examples=EXAMPLES * (10 if operation.label.endswith("/edits") else 1),
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(
            hypothesis.strategies.one_of(*(operation.as_strategy(mode) for mode in schemathesis.GenerationMode))
        )
        def fuzz(case):
            if chance.random() < 0.8:
                case.path_parameters = {name: real[name] for name in case.path_parameters}
                case.body, case.query = nearer(case.body, chance), nearer(case.query, chance)
            case.cookies = {}
            statuses.append(case.call_and_validate(headers=headers, checks=CHECKS).status_code)

        fuzz()
    assert sum(status < 300 for status in statuses) > len(statuses) / 6
