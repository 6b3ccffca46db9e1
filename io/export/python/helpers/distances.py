"""Distances and norms. Torch7 pads some divisors only in the backward pass."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gradients import OwnGradient, absolute, root


def length(x: Tensor, dim: int = -1) -> Tensor:
    return root(x.square().sum(dim, keepdim=True))


def cosine(x: Tensor, weight: Tensor) -> Tensor:
    return F.linear(x / (length(x) + 1e-12), weight / (length(weight) + 1e-12))


def cosine_distance(a: Tensor, b: Tensor) -> Tensor:
    squares = (a.square().sum(-1) + 1e-12) * (b.square().sum(-1) + 1e-12)
    return ((a * b).sum(-1) / squares.sqrt()).reshape(-1)


def pairwise_distance(a: Tensor, b: Tensor, p: float) -> Tensor:
    gap = torch.atleast_2d(a - b)
    distance = gap.detach().norm(p, dim=1, keepdim=True)

    def rule(gradient: Tensor) -> Tensor:
        if p == 1:
            return gap.sign() * gradient
        slope = gap * gap.abs() ** (p - 2) if p > 2 else gap
        return slope * gradient * (distance + 1e-6) ** (1 - p)

    return OwnGradient.apply(distance, gap, rule).squeeze(1)


def euclidean(offsets: Tensor) -> Tensor:
    """The length of each column."""
    distance = offsets.detach().norm(dim=-2, keepdim=True)
    y = OwnGradient.apply(distance, offsets, lambda g: offsets * g / (distance + 1e-7))
    return y.squeeze(-2)


def normalize(x: Tensor, p: float, eps: float) -> Tensor:
    """Each row over its p-norm. Torch7 adds `eps` before it takes the root."""
    total = (absolute(x) ** p).sum(-1, keepdim=True) + eps
    norm = total ** (1 / p)
    if p >= 2:
        return x / norm

    def rule(gradient: Tensor) -> Tensor:
        slope = x * (x.abs() + eps) ** (p - 2)
        along = (x * gradient).sum(-1, keepdim=True)
        return (gradient * total - slope * along) / (total * norm)

    return OwnGradient.apply(x / norm, x, rule)


def normalize_by_maximum(x: Tensor, eps: float) -> Tensor:
    largest, where = x.detach().abs().max(-1, keepdim=True)
    norm = largest + eps

    def rule(gradient: Tensor) -> Tensor:
        slope = torch.zeros_like(x).scatter(-1, where, x.gather(-1, where) / norm)
        along = (x * gradient).sum(-1, keepdim=True)
        return (gradient * norm - slope * along) / norm.square()

    return OwnGradient.apply(x / norm, x, rule)
