import hypothesis
import pytest

schemathesis = pytest.importorskip("schemathesis", reason="schemathesis is not installed")

from schemathesis.checks import not_a_server_error  # noqa: E402
from schemathesis.specs.openapi.checks import (  # noqa: E402
    content_type_conformance,
    response_schema_conformance,
)

CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]


def test_no_generated_request_finds_a_server_error_or_an_undocumented_answer(site, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    schema = schemathesis.openapi.from_url(f"{site.url}/openapi.json")
    schema.validate()
    operations = [each.ok() for each in schema.get_all_operations()]
    headers, succeeded = {"Authorization": f"Bearer {site.token}"}, set()
    strategies = hypothesis.strategies

    for operation in operations:

        @hypothesis.settings(max_examples=20, phases=[hypothesis.Phase.generate])
        @hypothesis.given(
            strategies.one_of(
                operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
            ),
            strategies.booleans(),
        )
        def send(case, has_real_category):
            for fields in case.query, case.body:
                if has_real_category and isinstance(fields, dict) and "category" in fields:
                    fields["category"] = "energy"
            response = case.call_and_validate(headers=headers, checks=CHECKS)
            if response.status_code < 300:
                succeeded.add(case.operation.label)

        send()

    assert len(succeeded) > len(operations) / 2
