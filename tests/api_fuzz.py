"""schemathesis against a running server, on the operations that can download, delete and stop nothing."""

import collections
import warnings

import hypothesis
import schemathesis

_HARMLESS = r"^/(v1/|dev/|health$|metrics$|tts$)"


def fuzz(url, examples, seed=1):
    """Sends requests that fit the schema and ones that do not. Counts the statuses, and fails on a 5xx or a hang."""
    statuses = collections.Counter()
    schema = schemathesis.openapi.from_url(f"{url}/openapi.json").include(path_regex=_HARMLESS)
    for found in schema.get_all_operations():
        for mode in schemathesis.GenerationMode:
            operation = found.ok()
            if mode == schemathesis.GenerationMode.NEGATIVE and not (operation.body or list(operation.query)):
                continue

            @hypothesis.seed(seed)
            @hypothesis.settings(
                max_examples=examples,
                deadline=None,
                database=None,
                phases=[hypothesis.Phase.generate],
                suppress_health_check=list(hypothesis.HealthCheck),
            )
            @hypothesis.given(operation.as_strategy(generation_mode=mode))
            def ask(case):
                reply = case.call(base_url=url, timeout=180)
                statuses[reply.status_code] += 1
                assert reply.status_code < 500, f"{case.method} {case.path}: {reply.text}"

            with warnings.catch_warnings(action="ignore"):
                ask()
    return statuses
