"""The fixtures that every operator folder's tests get. PYTEST_DONT_REWRITE"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

from opkiln.definition import BuiltOperator
from opkiln.runtime import SIMD_LEVELS, Operator, Package, Tiling, open_operators
from opkiln.soc import Soc
from opkiln.testing.plan import subject
from opkiln.testing.recorder import LABEL

# A launch is stopped before its test is, so that the failure says where each core was.
_LAUNCH_SHARE_OF_TIME_LIMIT = 0.5


@pytest.fixture(scope="session")
def soc(pytestconfig: pytest.Config) -> Soc:
    return subject(pytestconfig).soc


@pytest.fixture(scope="session")
def built(pytestconfig: pytest.Config) -> BuiltOperator:
    """This folder's operator as files: its definition, libraries and rules."""
    return subject(pytestconfig).built


@pytest.fixture(scope="session")
def ops(pytestconfig: pytest.Config) -> Package:
    """Every operator that was built."""
    run = subject(pytestconfig)
    time_limit = run.plan.time_limit * _LAUNCH_SHARE_OF_TIME_LIMIT
    return open_operators(run.plan.built, run.soc, threads=run.threads, check=run.plan.check, time_limit=time_limit)


@pytest.fixture(scope="session")
def op(ops: Package, built: BuiltOperator) -> Operator:
    return ops[built.definition.name]


@pytest.fixture(params=SIMD_LEVELS)
def cpu_op(request: pytest.FixtureRequest, ops: Package, built: BuiltOperator) -> Operator:
    """This folder's host kernel, once for each SIMD level of the processor."""
    if not built.cpu_libraries:
        pytest.fail(f"cpu_op needs a host kernel, and {built.folder} has no op_kernel_cpu/")
    return ops[built.definition.name].using(platform="cpu", simd=request.param)


@pytest.fixture(scope="session")
def tiling(built: BuiltOperator, soc: Soc) -> Callable[..., Tiling]:
    """Calls this folder's tiling function, with other resources if they are given."""
    operator = open_operators([built], soc)[built.definition.name]

    def call(*inputs: Any, **arguments: Any) -> Tiling:
        resources = {name: arguments.pop(name, None) for name in ("soc", "aiv_cores", "ub_bytes")}
        return operator.using(**resources).tiling(*inputs, **arguments)

    return call


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> np.random.Generator:
    """Seeded by the test's name, so it gives the same numbers whichever other tests run."""
    return np.random.default_rng(list(request.node.stash[LABEL].name.encode()))
