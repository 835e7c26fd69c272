"""Runs the pytest files of operator folders. pytest itself is imported only in a child process."""

from opkiln.testing.plan import Subject, subject
from opkiln.testing.results import TestResult, TestSummary
from opkiln.testing.runner import TestRunner, run_tests

__all__ = ["Subject", "TestResult", "TestRunner", "TestSummary", "run_tests", "subject"]
