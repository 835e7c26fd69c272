"""Validation of a built package, and the types in which a folder's `tests/validation.py` declares its cases."""

from opkiln.validation.cases import Case, Ineligible, MalformedCase, Outcome

__all__ = ["Case", "Ineligible", "MalformedCase", "Outcome"]
