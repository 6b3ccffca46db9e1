"""Values whose gradient in Torch7 is not the one that autograd would derive."""

import torch
import torch.nn.functional as F
from torch import Tensor


def with_gradient_of(value: Tensor, other: Tensor) -> Tensor:
    """`value`, whose gradient flows to `other` instead."""
    return value.detach() + (other - other.detach())


def overwritten(x: Tensor, result: Tensor) -> Tensor:
    """`x` after an in-place layer wrote over it. Torch7's gradient skips that layer."""
    return result.detach() + (x - x.detach())


class OwnGradient(torch.autograd.Function):
    """`apply(y, x, rule)` is y, and gives x the gradient `rule(gradient of y)`."""

    @staticmethod
    def forward(ctx: object, y: Tensor, x: Tensor, rule: object) -> Tensor:
        ctx.rule = rule
        return y.clone()

    @staticmethod
    def backward(ctx: object, gradient: Tensor) -> tuple:
        return None, ctx.rule(gradient), None


def absolute(x: Tensor) -> Tensor:
    """As in Torch7, the slope at 0 is 1."""
    return torch.where(x < 0, -x, x)


def root(x: Tensor) -> Tensor:
    """As in Torch7, the slope of the square root at 0 is 0."""
    return torch.where(x == 0, 0, x.masked_fill(x == 0, 1).sqrt())


def l1_penalty(x: Tensor, weight: float, passes: bool = True) -> Tensor:
    """`x`, whose gradient gains that of weight * |x|."""
    return OwnGradient.apply(x, x, lambda g: weight * x.sign() + (g if passes else 0))


def total_variation(x: Tensor, strength: float) -> Tensor:
    """`x`, whose gradient gains that of its squared differences between neighbours."""

    def rule(gradient: Tensor) -> Tensor:
        across = x[..., :-1, :-1] - x[..., :-1, 1:]
        down = x[..., :-1, :-1] - x[..., 1:, :-1]
        own = F.pad(across + down, (0, 1, 0, 1))
        neighbours = F.pad(across, (1, 0, 0, 1)) + F.pad(down, (0, 1, 1, 0))
        return gradient + strength * (own - neighbours)

    return OwnGradient.apply(x, x, rule)


def binary_cross_entropy(x: Tensor, target: Tensor) -> Tensor:
    return -(target * torch.log(x + 1e-12) + (1 - target) * torch.log(1 - x + 1e-12))
