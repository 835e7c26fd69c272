"""Operator wheels: writing them, and opening them again."""

from opkiln.packaging.writing import remove_wheels, write_wheel

__all__ = ["remove_wheels", "write_wheel"]
