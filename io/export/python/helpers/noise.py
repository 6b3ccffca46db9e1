"""Layers that draw random numbers, or depend on the mode in another way."""

import torch
from torch import Tensor, nn

from gradients import OwnGradient, with_gradient_of
from tables import Table


class UnscaledDropout(nn.Dropout):
    """Torch7's first dropout: it scales down in evaluation, and not up in training."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x) * (1 - self.p)


class SpatialDropout(nn.Module):
    """Drops whole planes. Unlike nn.Dropout2d, it scales down in evaluation."""

    def __init__(self, p: float, dimensions: int = 2, always: bool = False) -> None:
        super().__init__()
        self.p, self.dimensions, self.always = p, dimensions, always

    def forward(self, x: Tensor) -> Tensor:
        if not self.training and not self.always:
            return x * (1 - self.p)
        planes = x.shape[: -self.dimensions] + (1,) * self.dimensions
        return x * x.new_empty(planes).bernoulli_(1 - self.p)


class SharedDropout(nn.Module):
    """Dropout with one mask for a sequence or a batch, or in evaluation too."""

    state = None

    def __init__(
        self,
        p: float,
        scales_up: bool = True,
        per_sequence: bool = False,
        per_batch: bool = False,
        always: bool = False,
    ) -> None:
        super().__init__()
        self.p, self.scales_up, self.always = p, scales_up, always
        self.per_sequence, self.per_batch = per_sequence, per_batch

    def forward(self, x: Tensor) -> Tensor:
        expected = x if self.scales_up else x * (1 - self.p)
        if not self.training and not self.always:
            return expected
        shape = (1, *x.shape[1:]) if self.per_batch else x.shape
        if not self.per_sequence or self.state is None or self.state.shape != shape:
            self.state = x.new_empty(shape).bernoulli_(1 - self.p)
        y = expected * self.state / (1 - self.p)
        return y if self.training else with_gradient_of(y, expected)


class RegionDropout(nn.Module):
    """Drops a share `p` of the rows or of the columns, at one of the four edges."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        of_rows, from_end = (torch.rand(2) < 0.5).tolist()
        scales = x.new_full((x.size(-2 if of_rows else -1),), 1 / (1 - self.p))
        scales[: int(len(scales) * self.p)] = 0
        scales = scales.flip(0) if from_end else scales
        return x * (scales[:, None] if of_rows else scales)


class TotalDropout(nn.Dropout):
    """Drops all of its input, or nothing."""

    def forward(self, x: Tensor) -> Tensor:
        return x * x.new_empty(()).bernoulli_(1 - self.p) if self.training else x


class WhiteNoise(nn.Module):
    def __init__(self, mean: float, std: float) -> None:
        super().__init__()
        self.mean, self.std = mean, std

    def forward(self, x: Tensor) -> Tensor:
        return x + self.mean + (self.std * torch.randn_like(x) if self.training else 0)


class ShakeShake(nn.Module):
    """A random blend of two branches, and another blend of their gradients."""

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        if not self.training:
            return a + b
        alpha, beta = a.new_empty(2, len(a), *[1] * (a.dim() - 1)).uniform_()
        return with_gradient_of(2 * a.lerp(b, alpha), b.lerp(a, beta))


def with_noise(x: Tensor, planes: slice, scale: float) -> Tensor:
    """`x` with some planes replaced by uniform noise. The gradient passes whole."""
    y = x.detach().clone()
    y[:, planes] = scale * torch.rand_like(y[:, planes])
    return OwnGradient.apply(y, x, lambda gradient: gradient)


class AuxiliaryLoss(nn.Module):
    """Gives all its inputs in training, and one of them in evaluation."""

    def __init__(self, index: int) -> None:
        super().__init__()
        self.index = index

    def forward(self, x: Table) -> Tensor | Table:
        return x if self.training else x[self.index]
