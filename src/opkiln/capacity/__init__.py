"""Capacity rules: the sizes that an operator accepts, stated once in its `capacity.toml`."""

from opkiln.capacity.evaluation import Call, Evaluation, MissingError, Tensor
from opkiln.capacity.loading import load_rules
from opkiln.capacity.model import Rules

__all__ = ["Call", "Evaluation", "MissingError", "Rules", "Tensor", "load_rules"]
