import os
import subprocess
import sys

import pytest


@pytest.fixture
def run(tmp_path):
    def run(*arguments, stdin=b"", status=0, **environment):
        done = subprocess.run(
            [sys.executable, "-m", "corevoice", *arguments],
            input=stdin,
            capture_output=True,
            cwd=tmp_path,
            env=os.environ | environment,
        )
        assert done.returncode == status, done.stderr.decode()
        return done.stdout, done.stderr.decode()

    return run
