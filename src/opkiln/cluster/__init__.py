"""Operators whose launches run on the workers of a Ray cluster."""

from importlib.util import find_spec

from opkiln.errors import UsageError

if find_spec("ray") is None:
    raise UsageError("running on a cluster needs the package ray: pip install 'opkiln[ray]'")

from opkiln.cluster.operators import load

__all__ = ["load"]
