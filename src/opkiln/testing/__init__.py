"""Runs the pytest files of operator folders. pytest itself is imported only in a child process."""

from opkiln.testing.plan import Subject, subject

__all__ = ["Subject", "subject"]
