"""Builds and runs the GoogleTest suites in operators' tests/ut/."""
