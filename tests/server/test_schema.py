"""The OpenAPI description."""

import re

from api_fuzz import fuzz


def test_the_docs_need_no_other_site(server):
    links = re.findall(r'(?:src|href)="(?!data:)([^"]+)"', server.http.get("/docs").text)
    assert len(links) == 2
    for link in links:
        assert "//" not in link and len(server.http.get(link).raise_for_status().content) > 10_000


def test_schemathesis_finds_no_server_error(server):
    statuses = fuzz(server.url, examples=6)
    assert statuses[200] and statuses[400]
