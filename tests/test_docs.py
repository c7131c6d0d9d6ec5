"""The examples in the README and the docs run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(kind, code, id=f"{page.name}-{kind}")
    for page in PAGES
    for kind, code in re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
]


@pytest.mark.parametrize(("kind", "code"), EXAMPLES)
def test_an_example_runs(kind, code, tmp_path):
    command = [sys.executable, "-c", code] if kind == "python" else ["sh", "-ec", code]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w/]+\.md)[#)]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).is_file()] == []
