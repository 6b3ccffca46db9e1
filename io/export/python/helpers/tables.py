"""Torch7's tables, which are lists or tuples here."""

import torch
import torch.nn.functional as F
from torch import Tensor

Table = list | tuple


def flatten(x: Tensor | Table) -> list[Tensor]:
    return [x] if torch.is_tensor(x) else [leaf for item in x for leaf in flatten(item)]


def results(x: Tensor | Table) -> Tensor | tuple[Tensor, ...]:
    """All the tensors of a table, or its only one."""
    tensors = flatten(x)
    return tensors[0] if len(tensors) == 1 else tuple(tensors)


def for_each(function: object, x: Tensor | Table) -> Tensor | Table:
    if torch.is_tensor(x):
        return function(x)
    return [for_each(function, item) for item in x]


def product(factors: Table) -> Tensor:
    return torch.stack(list(factors)).prod(0)


def mixture(gates: Tensor, experts: Tensor | Table, dim: int) -> Tensor:
    """The experts, weighted by the gates and summed along `dim`."""
    if not torch.is_tensor(experts):
        experts = torch.stack(list(experts), dim)
    shape = [1] * experts.dim()
    shape[0] = len(gates)
    shape[dim] = gates.size(-1)
    if gates.dim() == 1 and dim > 0:
        shape[0] = 1
    return torch.atleast_1d((experts * gates.reshape(shape)).sum(dim))


def depth_concat(parts: Table, dim: int) -> Tensor:
    """As torch.cat, but smaller parts are centred among zeros."""
    padded = []
    for part in parts:
        margins = []
        for axis in reversed(range(part.dim())):
            missing = max(other.size(axis) for other in parts) - part.size(axis)
            margins += [0, 0] if axis == dim else [missing // 2, (missing + 1) // 2]
        padded.append(F.pad(part, margins))
    return torch.cat(padded, dim)


def join_replicated(parts: Table, dim: int, replicated: int) -> Tensor:
    """As torch.cat, after expanding the parts that have size 1 along `replicated`."""
    shape = [-1] * parts[0].dim()
    shape[replicated] = max(part.size(replicated) for part in parts)
    return torch.cat([part.expand(shape) for part in parts], dim)
