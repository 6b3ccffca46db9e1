"""Convolutions and pooling that torch.nn lacks, or does otherwise."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from distances import length
from gradients import root


def connected(weight: Tensor, table: Tensor, inputs: int, outputs: int) -> Tensor:
    """The dense weight for a table with a row (from, to) for each kernel."""
    places = (table[:, 1].long() - 1) * inputs + table[:, 0].long() - 1
    dense = weight.new_zeros(outputs * inputs, *weight.shape[1:])
    return dense.index_add(0, places, weight).unflatten(0, (outputs, inputs))


def local_convolution(
    x: Tensor, weight: Tensor, stride: tuple, padding: tuple
) -> Tensor:
    """The weight holds kernels for each position: oH x oW x out x in x kH x kW."""
    patches = F.unfold(x, weight.shape[-2:], padding=padding, stride=stride)
    patches = patches.unflatten(-1, weight.shape[:2])
    return torch.einsum("...khw,hwok->...ohw", patches, weight.flatten(3))


def gram_matrix(x: Tensor, normalize: bool) -> Tensor:
    planes = x.flatten(-2)
    return planes @ planes.mT / (x.shape[-3:].numel() if normalize else 1)


class IndexedMaxPool(nn.Module):
    """Keeps where it found its maxima, for a MaxUnpool."""

    def __init__(self, pool: nn.Module) -> None:
        super().__init__()
        self.pool = pool

    def forward(self, x: Tensor) -> Tensor:
        y, self.indices = self.pool(x)
        self.size = x.shape
        return y


class MaxUnpool(nn.Module):
    """Puts values where its `source`, an IndexedMaxPool, last found the maxima."""

    def __init__(self, dimensions: int = 2) -> None:
        super().__init__()
        self.dimensions = dimensions

    def forward(self, x: Tensor) -> Tensor:
        size, indices = self.source.size, self.source.indices.flatten(-self.dimensions)
        values = x.flatten(-self.dimensions)
        y = x.new_zeros(size).flatten(-self.dimensions)
        return y.scatter(-1, indices, values).reshape(size)


def ceil_pool(x: Tensor, kind: str, window: tuple, ceil_mode: bool = True) -> Tensor:
    """Pools as torch.nn cannot: a window may lie wholly in the padding, or past it.

    `window` has a (size, stride, padding, dilation) for each of the last dimensions.
    """
    for dim, (size, stride, padding, dilation) in enumerate(window, -len(window)):
        span = (size - 1) * dilation + 1
        more = -(x.size(dim) + 2 * padding - span) % stride if ceil_mode else 0
        fill = -torch.inf if kind == "max" else 0
        rows = F.pad(x.movedim(dim, -1), (padding, padding + more), value=fill)
        taps = rows.unfold(-1, span, stride)[..., ::dilation]
        if kind == "max":
            x = taps.max(-1).values.movedim(-1, dim)
        else:
            counted = F.pad(x.new_ones(rows.size(-1) - more), (0, more))
            counts = counted.unfold(0, span, stride).sum(-1).clamp(min=1)
            x = (taps.sum(-1) / counts).movedim(-1, dim)
    return x


def adaptive_max_pool(x: Tensor, size: tuple) -> Tensor:
    """Torch7 finds the edges of the windows in single precision."""
    for dim in (-1, -2):
        shares = torch.arange(size[dim] + 1, dtype=torch.float32) / size[dim]
        edges = shares * x.size(dim)
        starts, ends = edges[:-1].long().tolist(), edges[1:].ceil().long().tolist()
        windows = [x.narrow(dim, a, b - a) for a, b in zip(starts, ends, strict=True)]
        x = torch.stack([window.max(dim).values for window in windows], dim)
    return x


def fractional_max_pool(
    x: Tensor, kernel: tuple, size: tuple, samples: object
) -> Tensor:
    """`size` holds lengths, or ratios. `samples` shift the windows of each plane."""
    dimensions = len(kernel)
    images = x if x.dim() == dimensions + 2 else x[None]
    shape = (*images.shape[:2], dimensions)
    if samples is None or samples.shape != shape:
        samples = torch.rand(shape, dtype=x.dtype, device=x.device)
    y = (F.max_pool2d if dimensions == 2 else F.max_pool3d)(images, kernel, 1)
    for axis, count in enumerate(size):
        if isinstance(count, float):
            count = int(images.size(axis + 2) * count)
        y = y.movedim(axis + 2, -1)
        last = y.size(-1) - 1
        step = last / max(count - 1, 1)
        shift = samples[..., -1 - axis].reshape(*shape[:2], *[1] * dimensions)
        ordinals = torch.arange(count, device=x.device)
        starts = ((ordinals + shift) * step).long() - (shift * step).long()
        starts[..., -1] = last
        y = y.take_along_dim(starts, -1).movedim(-1, axis + 2)
    return y if images is x else y[0]


def k_max_pool(x: Tensor, least: int, share: float) -> Tensor:
    """The largest values of each feature, in the order of time."""
    k = max(least, -int(-share * x.size(-2) // 1))
    order = x.argsort(dim=-2, descending=True, stable=True)
    return x.gather(-2, order.narrow(-2, 0, k).sort(-2).values)


def feature_lp_pool(x: Tensor, dim: int, size: int, stride: int, p: float) -> Tensor:
    windows = x.unfold(dim, size, stride)
    return length(windows)[..., 0] if p == 2 else (windows**p).sum(-1) ** (1 / p)


def floored(variance: Tensor, coverage: Tensor, least: float | None) -> Tensor:
    """The local deviation, but no less than `least`, or else than its own mean."""
    deviation = root(variance) / coverage
    if least is None:
        return deviation.maximum(deviation.detach().mean().clamp(min=1e-3))
    return deviation.clamp(min=least)
