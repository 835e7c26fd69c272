"""Operator wheels: writing them, and opening them again."""

from opkiln.packaging.writing import installer_path, remove_wheels, write_wheel

__all__ = ["installer_path", "remove_wheels", "write_wheel"]
