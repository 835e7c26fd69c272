from pathlib import Path

import pytest

from opkiln.runtime import open_operators

OPS = Path(__file__).parent / "ops"


@pytest.fixture(scope="session")
def built(build_ops):
    return {op.definition.name: op for op in build_ops(root=OPS, kernels=False)}


@pytest.fixture(scope="session")
def ops(built):
    return open_operators(list(built.values()), "ascend950")
