"""Torch7's rules for what is a batch and what is one sample."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def view(x: Tensor, size: tuple, rank: int | None = None) -> Tensor:
    """The last `rank` dimensions are a sample. What `size` leaves over is the batch."""
    rank = rank or x.dim()
    if -1 in size:
        batch = x.shape[:-rank].numel()
    else:
        batch = x.numel() // torch.Size(size).numel()
    return x.reshape(size if batch == 1 and x.dim() == rank else (batch, *size))


def reshape(x: Tensor, size: tuple) -> Tensor:
    """Reshapes each sample of a batch, or all of `x` if it has just enough elements."""
    is_sample = x.numel() == torch.Size(size).numel() and len(x) > 1
    return x.reshape(size if is_sample else (len(x), *size))


def squeeze_sample(x: Tensor, rank: int) -> Tensor:
    """Drops the dimensions of size 1, but for that of a batch."""
    y = torch.atleast_1d(x.squeeze())
    return y[None] if x.dim() == rank + 1 and len(x) == 1 else y


def fitted(learned: Tensor, x: Tensor) -> Tensor:
    """`learned` as one value for all of `x`, for each sample, or as it broadcasts."""
    if learned.numel() == x.numel():
        return learned.reshape_as(x)
    if learned.numel() == 1:
        return learned.reshape(())
    return learned if learned.dim() == x.dim() else learned.reshape(x.shape[1:])


def insert_padding(x: Tensor, dim: int, size: int, offset: int, value: float) -> Tensor:
    """Inserts slices, `offset` from the end, or for a negative `size` the start."""
    head, tail = x.tensor_split([x.size(dim) - offset if size > 0 else offset], dim)
    shape = list(x.shape)
    shape[dim] = abs(size)
    return torch.cat([head, x.new_full(shape, value), tail], dim)


class Batched(nn.Module):
    """Lets a layer for batches of `rank` dimensions take one sample too."""

    def __init__(self, layer: nn.Module, rank: int) -> None:
        super().__init__()
        self.layer, self.rank = layer, rank

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(x) if x.dim() == self.rank else self.layer(x[None])[0]


class Bottle(nn.Module):
    """Folds the leading dimensions into one, so that its layer sees `rank` of them."""

    def __init__(self, layer: nn.Module, rank: int) -> None:
        super().__init__()
        self.layer, self.rank = layer, rank

    def forward(self, x: Tensor) -> Tensor:
        if x.dim() <= self.rank:
            return self.layer(x)
        y = self.layer(x.flatten(0, -self.rank))
        return y.unflatten(0, (*x.shape[: -self.rank], -1))


class Embedding(nn.Embedding):
    """Its indices count from 1."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.long() - 1)


class MaskedEmbedding(nn.Embedding):
    """Index 0 gives zeros. As in Torch7, that row still gets a gradient."""

    def forward(self, x: Tensor) -> Tensor:
        rows = super().forward(x.long())
        return rows - rows.detach() * (x == 0)[..., None]


class PositionEmbedding(nn.Embedding):
    """A row for each position in sequences that are padded on the left."""

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        from_end = torch.arange(1 - x.size(1), 1, device=x.device)
        positions = (lengths.long()[:, None] + from_end).clamp(0, len(self.weight) - 1)
        rows = super().forward(positions)
        return torch.where(positions[..., None] > 0, rows, rows.detach())


class ToReal(nn.Module):
    """Converts to the type of the model."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("like", torch.zeros(()), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return x.to(self.like.dtype)


class OneHot(nn.Module):
    """Its indices count from 1."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.classes = classes
        self.register_buffer("one", torch.ones(()), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return F.one_hot(x.long() - 1, self.classes) * self.one
