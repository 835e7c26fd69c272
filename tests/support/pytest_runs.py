"""Runs the pytest files of built operators as the main job does."""

import os
import time

from opkiln.testing.plan import TIME_LIMIT_SECONDS, Plan
from opkiln.testing.reports import conclude
from opkiln.testing.runner import TestRunner


def run_tests(built, soc, *, build_dir, host=True, kernel=True, gtest_filter=None, jobs=None, on_progress=None):
    stages = ("host",) * host + ("kernel",) * kernel
    plan = Plan(tuple(built), soc, stages, gtest_filter, jobs or len(os.sched_getaffinity(0)), True, TIME_LIMIT_SECONDS)
    started = time.monotonic()
    with TestRunner(build_dir) as runner:
        results, deselected = runner.run(plan, on_progress or (lambda *_: None))
    return conclude(results, deselected, plan, build_dir / "tests", started)
