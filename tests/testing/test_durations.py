import pytest

from opkiln.testing.durations import Duration, fastest_worker_count


@pytest.mark.parametrize(
    ("count", "seconds", "cpu_seconds", "most", "workers"),
    [
        pytest.param(0, 0, 0, 4, 1, id="nothing recorded"),
        pytest.param(100, 0.001, 0.001, 4, 1, id="quicker than a worker starts"),
        pytest.param(100, 0.2, 0.2, 4, 4, id="long and single-threaded"),
        pytest.param(100, 0.2, 0.2, 1, 1, id="one job"),
        pytest.param(100, 0.2, 0.8, 4, 1, id="every CPU busy already"),
        pytest.param(100, 0.2, 0.4, 4, 2, id="half the CPUs busy"),
        pytest.param(1, 30, 30, 4, 1, id="one long test"),
    ],
)
def test_worker_count(count, seconds, cpu_seconds, most, workers):
    tests = [Duration("Suite.case", "kernel", seconds, cpu_seconds)] * count
    assert fastest_worker_count(tests, most, cpus=4) == workers
