import pytest
from serving import serving


@pytest.fixture(scope="session")
def server():
    """All the standard parts, with Piper and Whisper tiny as the defaults."""
    with serving() as running:
        yield running
