import itertools

import pytest
from click.testing import CliRunner

from opkiln.cli.soc import command
from opkiln.errors import UsageError
from opkiln.soc import families, parts, resolve
from opkiln.soc.model import MEMORIES

KIB, GIB = 1 << 10, 1 << 30


@pytest.mark.parametrize(
    ("name", "family", "part", "arch", "cores", "ub_kib", "memory"),
    [
        ("ascend950", "ascend950", "Ascend950PR_9599", 3510, (36, 72), 248, 128 * GIB),
        ("ASCEND950DT_95a2", "ascend950", "Ascend950DT_95A2", 3510, (36, 72), 248, 96 * GIB),
        ("Ascend950PR_957bx", "ascend950", "Ascend950PR_957bx", 3510, (28, 56), 248, 112 * GIB),
        ("ascend910b4-1", "ascend910b", "Ascend910B4-1", 2201, (20, 40), 192, 32 * GIB),
        ("Ascend910B", "ascend910b", "Ascend910B1", 2201, (24, 48), 192, 64 * GIB),
        ("ascend910_93", "ascend910_93", "Ascend910_9391", 2201, (24, 48), 192, 64 * GIB),
        ("ascend310p", "ascend310p", "Ascend310P3", 2002, (8, 7), 256, 24 * 10**9),
        ("kirin9030", "kirin9030", "Kirin9030", 3113, (1, 1), 128, 0),
    ],
)
def test_names_resolve_in_any_case(name, family, part, arch, cores, ub_kib, memory):
    soc = resolve(name)
    assert (soc.name, soc.part, soc.arch, (soc.aic_cores, soc.aiv_cores)) == (family, part, arch, cores)
    assert (soc.ub_bytes, soc.memory_bytes) == (ub_kib * KIB, memory)


def test_every_part_is_reached_by_its_name_unless_a_family_has_it():
    assert len({soc.part for soc in parts()}) == len(parts()) == 65
    assert [(soc.part, soc.arch) for soc in parts() if resolve(soc.part) != soc] == [("Ascend910B", 1001)]


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("ascend95", "unknown SoC 'ascend95'; did you mean ascend950? The families are ascend950, ascend910b, "),
        ("910b", "unknown SoC '910b'; did you mean ascend910b or Ascend910B4 or Ascend910B3? "),
        ("", "unknown SoC ''. The families are "),
        ("q" * 100_000, f"unknown SoC '{'q' * 64}'. The families are "),
    ],
    ids=["cut", "bare", "empty", "huge"],
)
def test_unknown_names_get_near_matches(name, start):
    with pytest.raises(UsageError) as error:
        resolve(name)
    assert str(error.value).startswith(start)


def test_three_families_run_kernels():
    assert [name for name, soc in families().items() if soc.runs_kernels] == ["ascend950", "ascend910b", "ascend910_93"]
    with pytest.raises(UsageError) as error:
        resolve("ascend310p").require_kernels()
    assert str(error.value) == (
        "kernels cannot be built or run for ascend310p (Ascend310P3), only for ascend950, ascend910b, ascend910_93; "
        "host code and tiling tests (--ophost) work for every SoC"
    )


def test_compiler_targets_and_macros():
    soc = resolve("ascend910b")
    assert (soc.npu_arch, soc.compiler_targets) == ("dav-2201", {"cube": "dav-c220-cube", "vector": "dav-c220-vec"})
    assert soc.macros == {"__NPU_ARCH__": "2201", "__CCE_AICORE__": "220", "__DAV_VEC__": "1", "__DAV_C220_VEC__": "1"}
    assert "__DAV_C220_CUBE__" in soc.core_macros("cube")
    assert resolve("kirinx90").macros == {"__NPU_ARCH__": "3003"}


@pytest.mark.parametrize(
    ("name", "source", "destination", "route"),
    [
        ("ascend950", "L0C", "UB", "L0C UB"),
        ("ascend910b", "l0c", "ub", "L0C GM UB"),
        ("ascend950", "UB", "L0A", "UB L1 L0A"),
        ("ascend950", "UB", "L0A_MX", "UB L1 L0A_MX"),
        ("ascend910b", "UB", "BT", "UB GM L1 BT"),
        ("ascend310p", "L0C", "GM", "L0C UB GM"),
        ("ascend950", "GM", "GM", "GM UB GM"),
        ("ascend950", "L0A", "GM", None),
        ("ascend910b", "GM", "L0A_MX", None),
    ],
)
def test_shortest_paths(name, source, destination, route):
    soc = resolve(name)
    assert soc.shortest_path(source, destination) == (route and tuple(route.split()))
    assert soc.has_direct_path(source, destination) == (route is not None and len(route.split()) == 2)


@pytest.mark.parametrize("soc", families().values(), ids=families())
def test_the_runtime_gets_the_same_paths(soc):
    for (row, source), (column, destination) in itertools.product(enumerate(MEMORIES[:8]), repeat=2):
        assert bool(soc.direct_paths >> 8 * row + column & 1) == soc.has_direct_path(source, destination)


def test_an_unknown_memory_is_refused():
    with pytest.raises(UsageError, match=r"^unknown memory 'L3'; the memories are GM, UB, L1, "):
        resolve("ascend950").has_direct_path("GM", "L3")


def show(*arguments):
    result = CliRunner().invoke(command, arguments)
    return result.exit_code, [" ".join(line.split()) for line in result.output.splitlines()]


def test_the_command_lists_every_part():
    status, lines = show()
    assert status == 0
    assert "ascend950 3510 Ascend950PR_9599 36 72 248 KiB host code and kernels" in lines
    assert {soc.part for soc in parts()} <= set(" ".join(lines).split())


def test_the_command_shows_a_profile_and_routes():
    assert {"Vector cores 40", "L2 96 MiB", "L0C copies to GM L1"} <= set(show("Ascend910B4")[1])
    assert show("ascend910b", "--path", "L0C", "UB") == (0, ["L0C -> GM -> UB"])
    assert show("ascend910b", "--path", "L0A", "UB") == (1, ["Error: ascend910b has no route from L0A to UB"])
