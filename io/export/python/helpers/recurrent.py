"""Time steps. A module with a `state` keeps it from one call to the next."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gradients import OwnGradient
from tables import Table, flatten, for_each


def forget(model: nn.Module) -> None:
    """Makes the next call the first step of a new sequence."""
    for module in model.modules():
        if hasattr(module, "state"):
            module.state = None


class Sequencer(nn.Module):
    """Runs `step` over a list of time steps, or along the first dimension."""

    def __init__(self, step: nn.Module) -> None:
        super().__init__()
        self.step = step

    def forward(self, steps: Tensor | Table) -> Tensor | Table:
        forget(self)
        outputs = [self.step(x) for x in steps]
        forget(self)
        return torch.stack(outputs) if torch.is_tensor(steps) else outputs


class Recurrence(nn.Module):
    """Takes one time step a call. `step` maps x and its last output to the next.

    That output starts as zeros of `size`, which may be a list of sizes.
    """

    state = None

    def __init__(self, step: nn.Module, size: Table, rank: int = 1) -> None:
        super().__init__()
        self.step, self.size, self.rank = step, size, rank
        self.register_buffer("zero", torch.zeros(()), persistent=False)

    def zeros(self, x: Tensor, size: Table) -> Tensor | Table:
        if isinstance(size, list):
            return [self.zeros(x, item) for item in size]
        return self.zero.new_zeros(x.shape[: x.dim() - self.rank] + size)

    def forward(self, x: Tensor | Table) -> Tensor | Table:
        if self.state is None:
            self.state = self.zeros(flatten(x)[0], self.size)
        self.state = self.step(x, self.state)
        return self.state


class Recurrent(nn.Module):
    """Takes one time step a call. The first goes to `first`, which needs no state."""

    state = None

    def __init__(self, first: nn.Module, step: nn.Module) -> None:
        super().__init__()
        self.first, self.step = first, step

    def forward(self, x: Tensor | Table) -> Tensor | Table:
        self.state = self.first(x) if self.state is None else self.step(x, self.state)
        return self.state


class Cell(nn.Module):
    """Takes one time step a call. `step` maps x, h and perhaps c to new ones."""

    state = None

    def __init__(self, step: nn.Module, sizes: tuple) -> None:
        super().__init__()
        self.step, self.sizes = step, sizes

    def start(self, x: Tensor) -> Table:
        return [x.new_zeros(*x.shape[:-1], size) for size in self.sizes]

    def forward(self, x: Tensor) -> Tensor:
        state = self.state or self.start(x)
        is_lstm = isinstance(self.step, nn.LSTMCell)
        state = self.step(x, tuple(state)) if is_lstm else self.step(x, *state)
        self.state = [state] if torch.is_tensor(state) else state
        return self.state[0]


class StartedCell(Cell):
    """Starts from the state that the model was saved with, which fixes the batch."""

    def __init__(self, step: nn.Module, shapes: list) -> None:
        super().__init__(step, shapes)
        for index, shape in enumerate(shapes):
            self.register_buffer(f"start{index}", torch.zeros(shape))

    def start(self, x: Tensor) -> Table:
        return [getattr(self, f"start{index}") for index in range(len(self.sizes))]


def zero_rows(x: Tensor, rank: int) -> Tensor:
    """Whether each sample, of `rank` dimensions, is all zeros."""
    return (x == 0).flatten(-rank).all(-1) if rank > 0 else x == 0


def without_rows(x: Tensor, rows: Tensor) -> Tensor:
    return x.masked_fill(rows.reshape(-1, *[1] * (x.dim() - 1)), 0)


class MaskZero(nn.Module):
    """Zeroes the samples whose input is all zeros.

    With `leaks`, the last Linear still learns from them, as it does in Torch7.
    """

    def __init__(
        self,
        layer: nn.Module,
        rank: int | None = None,
        masks_input: bool = False,
        masks_output: bool = True,
        leaks: bool = False,
    ) -> None:
        super().__init__()
        self.layer, self.rank, self.leaks = layer, rank, leaks
        self.masks_input, self.masks_output = masks_input, masks_output

    def forward(self, x: Tensor | Table) -> Tensor | Table:
        first = flatten(x)[0]
        rows = zero_rows(first, first.dim() - 1 if self.rank is None else self.rank)
        if self.masks_input:
            x = for_each(lambda item: without_rows(item, rows), x)
        if not self.masks_output:
            return self.layer(x)
        if not self.leaks:
            return for_each(lambda item: without_rows(item, rows), self.layer(x))
        last = [m for m in self.layer.modules() if isinstance(m, nn.Linear)][-1]
        features = []
        with last.register_forward_pre_hook(lambda _, given: features.extend(given)):
            y = self.layer(x)
        leak = without_rows(last(features[-1].detach()), ~rows)
        return without_rows(y, rows) + (leak - leak.detach())


class NormStabilizer(nn.Module):
    """Adds the gradient of the squared change in norm from one step to the next."""

    state = None

    def __init__(self, beta: float) -> None:
        super().__init__()
        self.beta = beta

    def forward(self, x: Tensor) -> Tensor:
        before, self.state = self.state, x
        if before is None:
            return x
        norm, old_norm = (t.detach().norm(dim=1, keepdim=True) for t in (x, before))
        change = 2 * self.beta * (norm - old_norm) / len(x)
        y = OwnGradient.apply(x, x, lambda gradient: gradient + x * change / norm)
        return y + OwnGradient.apply(
            0 * x, before, lambda _: -before * change / old_norm
        )


def bidirectional_context(past: Table, future: Table) -> Table:
    """Lines up what came before each step with what comes after it."""
    first = for_each(torch.zeros_like, past[0])
    last = for_each(torch.zeros_like, future[0])
    return [[first, *past], [*future, last]]


class SeqLSTM(nn.Module):
    """An LSTM over time x batch x features that may mask zeros or project its output.

    The gates are input, forget, output and candidate. It gives the last cell too.
    """

    def __init__(
        self, inputs: int, hidden: int, projection: int = 0, masks: bool = False
    ) -> None:
        super().__init__()
        self.hidden, self.outputs, self.masks = hidden, projection or hidden, masks
        self.weight = nn.Parameter(torch.zeros(inputs + self.outputs, 4 * hidden))
        self.bias = nn.Parameter(torch.zeros(4 * hidden))
        self.projection = None
        if projection:
            self.projection = nn.Parameter(torch.zeros(hidden, projection))

    def forward(
        self, steps: Tensor, h: Tensor | None = None, c: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        h = steps.new_zeros(steps.size(1), self.outputs) if h is None else h
        c = steps.new_zeros(steps.size(1), self.hidden) if c is None else c
        outputs = []
        for x in steps:
            i, f, o, g = (torch.cat([x, h], 1) @ self.weight + self.bias).chunk(4, 1)
            c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            if self.masks:
                c = c * x.any(1, keepdim=True)
            h = o.sigmoid() * c.tanh()
            if self.projection is not None:
                h = h @ self.projection
            outputs.append(h)
        return torch.stack(outputs), c


class SeqGRU(nn.Module):
    """A GRU over time x batch x features. Unlike nn.GRU, it resets h first."""

    def __init__(self, inputs: int, hidden: int, masks: bool = False) -> None:
        super().__init__()
        self.hidden, self.masks = hidden, masks
        self.weight = nn.Parameter(torch.zeros(inputs + hidden, 3 * hidden))
        self.bias = nn.Parameter(torch.zeros(3 * hidden))

    def forward(self, steps: Tensor, h: Tensor | None = None) -> Tensor:
        h = steps.new_zeros(steps.size(1), self.hidden) if h is None else h
        weights = self.weight.split(2 * self.hidden, 1)
        biases = self.bias.split(2 * self.hidden)
        outputs = []
        for x in steps:
            gates = torch.cat([x, h], 1) @ weights[0] + biases[0]
            reset, update = gates.sigmoid().chunk(2, 1)
            candidate = torch.cat([x, reset * h], 1) @ weights[1] + biases[1]
            h = candidate.tanh().lerp(h, update)
            if self.masks:
                h = h * x.any(1, keepdim=True)
            outputs.append(h)
        return torch.stack(outputs)


class Captioner(nn.Module):
    """neuraltalk2: `core` sees the image, a start token and then each word."""

    def __init__(
        self, embedding: nn.Module, core: nn.Module, start: int, states: int, size: int
    ) -> None:
        super().__init__()
        self.embedding, self.core = embedding, core
        self.start, self.states, self.size = start, states, size

    def forward(self, image: Tensor, words: Tensor) -> Tensor:
        tokens = F.pad(words.clamp(min=1), (0, 0, 1, 0), value=self.start)
        state = [image.new_zeros(len(image), self.size)] * self.states
        scores = []
        for x in [image, *(self.embedding(token) for token in tokens)]:
            outputs = self.core([x, *state])
            state = outputs[: self.states]
            scores.append(outputs[self.states])
        return torch.stack(scores)
