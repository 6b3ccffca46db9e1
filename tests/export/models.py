"""Runs exported source in PyTorch, for the C++ tests."""

import contextlib
import io
import runpy

import numpy as np
import torch
from safetensors.torch import load_file
from serving import Json, save, serve


def load(file: str) -> torch.nn.Module:
    return runpy.run_path(file)["load"]()


def read(files: list[str], dtype: torch.dtype) -> list[torch.Tensor]:
    tensors = [torch.from_numpy(np.load(file)) for file in files]
    return [tensor.to(dtype) if tensor.is_floating_point() else tensor for tensor in tensors]


def call(model: torch.nn.Module, inputs: list[torch.Tensor]) -> tuple[torch.Tensor, ...]:
    outputs = model(*inputs)
    if torch.is_tensor(outputs):
        return (outputs,)
    assert isinstance(outputs, tuple) and len(outputs) != 1, "one output is a bare tensor"
    return outputs


def gradient_of(tensor: torch.Tensor) -> torch.Tensor:
    return torch.zeros_like(tensor) if tensor.grad is None else tensor.grad


def run(
    file: str,
    folder: str,
    inputs: list[str],
    dtype: str,
    training: bool | None = None,
    seeds: list[str] | None = None,
    gradients: str | None = None,
) -> Json:
    """`gradients` holds the expected gradient of each parameter, under its name."""
    model = load(file)
    if training is not None:
        model.train(training)
    given = read(inputs, getattr(torch, dtype))
    for tensor in given:
        tensor.requires_grad_(tensor.is_floating_point())
    outputs = call(model, given)
    found = list(outputs)
    errors = {}
    if seeds is not None:
        pairs = zip(outputs, read(seeds, getattr(torch, dtype)), strict=True)
        total = sum((output * seed.reshape_as(output)).sum() for output, seed in pairs)
        if total.requires_grad:
            total.backward()
        found += [gradient_of(tensor) for tensor in given]
    if gradients is not None:
        expected = load_file(gradients)
        for name, parameter in model.named_parameters():
            wanted = expected[name]
            # What Torch7 does not train has kept its values in that file.
            if not parameter.requires_grad and torch.equal(wanted, parameter):
                continue
            gap = (gradient_of(parameter) - wanted).abs().max()
            errors[name] = (gap / (1 + wanted.abs().max())).nan_to_num(1e30).item()
    arrays = [tensor.detach().double().numpy() for tensor in found]
    return {"tensors": [save(folder, *item) for item in enumerate(arrays)], "errors": errors}


def train(file: str, folder: str, inputs: list[str], dtype: str, steps: int, rate: float) -> Json:
    """Descends on half the squared outputs. Gives those of each step, then those in evaluation."""
    model = load(file).train()
    given = read(inputs, getattr(torch, dtype))
    optimizer = torch.optim.SGD(model.parameters(), rate)
    found = []
    for _ in range(steps):
        optimizer.zero_grad()
        outputs = call(model, given)
        sum(output.square().sum() / 2 for output in outputs).backward()
        optimizer.step()
        found += outputs
    found += call(model.eval(), given)
    arrays = [tensor.detach().double().numpy() for tensor in found]
    return {"tensors": [save(folder, *item) for item in enumerate(arrays)]}


def check(file: str, folder: str) -> Json:
    """As `python file`."""
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        try:
            runpy.run_path(file, run_name="__main__")
        except SystemExit as stop:
            raise RuntimeError(stop.code) from None
    return {"printed": printed.getvalue()}


def evaluate(file: str, folder: str, code: str) -> Json:
    """Runs a test's own statements beside the file's definitions. Gives what they print."""
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        scope = runpy.run_path(file) if file.endswith(".py") else {}
        exec(code, {"torch": torch, "file": file, **scope})
    return {"printed": printed.getvalue().strip()}


if __name__ == "__main__":
    torch.set_num_threads(1)
    serve(run, train, check, evaluate)
