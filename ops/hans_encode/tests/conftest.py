import pytest
from hans_mirror import Mirrored


@pytest.fixture(scope="session")
def op(op):
    return Mirrored(op)
