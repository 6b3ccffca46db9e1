"""Normalisation of batches and of weights."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class BatchNorm1d(nn.BatchNorm1d):
    """As in Torch7, a batch of one is normalised by the running statistics."""

    def forward(self, x: Tensor) -> Tensor:
        if len(x) > 1:
            return super().forward(x)
        state = self.running_mean, self.running_var, self.weight, self.bias
        return F.batch_norm(x, *state, eps=self.eps)


class BatchNorm2d(nn.BatchNorm2d):
    """As in Torch7, a batch of one is normalised by the running statistics."""

    def forward(self, x: Tensor) -> Tensor:
        if len(x) > 1:
            return super().forward(x)
        state = self.running_mean, self.running_var, self.weight, self.bias
        return F.batch_norm(x, *state, eps=self.eps)


class BatchNorm3d(nn.BatchNorm3d):
    """As in Torch7, a batch of one is normalised by the running statistics."""

    def forward(self, x: Tensor) -> Tensor:
        if len(x) > 1:
            return super().forward(x)
        state = self.running_mean, self.running_var, self.weight, self.bias
        return F.batch_norm(x, *state, eps=self.eps)


def cross_map_lrn(x: Tensor, size: int, alpha: float, beta: float, k: float) -> Tensor:
    """An even window reaches one plane further up than down, unlike torch.nn's."""
    squares = F.pad(x.square(), (0, 0, 0, 0, (size - 1) // 2, size // 2))
    return x * (k + alpha * squares.unfold(-3, size, 1).mean(-1)) ** -beta


class WeightNorm(nn.Module):
    """Its layer's weight is g * v / |v|, with a row of v for each index along `dim`."""

    def __init__(self, layer: nn.Module, dim: int = 0) -> None:
        super().__init__()
        self.layer, self.dim = layer, dim
        self.shape = layer.weight.movedim(dim, 0).shape
        self.v = nn.Parameter(torch.ones(self.shape).flatten(1))
        self.g = nn.Parameter(torch.ones(len(self.v), 1))
        layer.weight = None

    def forward(self, x: Tensor) -> Tensor:
        rows = self.g * self.v / (self.v.square().sum(1, keepdim=True) + 1e-4).sqrt()
        weight = rows.reshape(self.shape).movedim(0, self.dim)
        return torch.func.functional_call(self.layer, {"weight": weight}, (x,))


class Derived(nn.Module):
    def __init__(self, function: object) -> None:
        super().__init__()
        self.forward = function


def tie(layer: nn.Module, name: str, base: nn.Parameter, function: object) -> None:
    """Makes a parameter of `layer` a function of another one, as it trains too."""
    setattr(layer, name, base)
    derived = Derived(function)
    nn.utils.parametrize.register_parametrization(layer, name, derived, unsafe=True)
