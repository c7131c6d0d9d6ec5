import shutil

import pytest

from corevoice.kernels import Engine


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """For a module's checkpoints and their prepared weights, which are too large to leave behind."""
    path = tmp_path_factory.mktemp("gpt-sovits")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COREVOICE_HOME", str(path / "home"))
        yield path
    shutil.rmtree(path)


@pytest.fixture(scope="module")
def engine():
    return Engine()
