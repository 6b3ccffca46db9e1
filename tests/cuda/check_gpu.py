#!/usr/bin/env python3
"""Tries Wick on a GPU, and writes a report that can be sent to its authors.

It runs the self-test, and every reference case in DATA against what Torch7 computed. Where PyTorch
is installed, it also times ResNet-50 in both. It needs nothing else but Python 3.8.

The exit status is 0 if all passed, 1 if something failed, and 2 if nothing could be tried.
"""

from __future__ import annotations

import argparse
import ctypes
import io
import json
import math
import platform
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Value = Any

# ---- As much of Torch7's binary format as cases and results use.

NIL, NUMBER, STRING, TABLE, OBJECT, BOOLEAN = range(6)
CODES = {
    "Byte": "B",
    "Char": "b",
    "Short": "h",
    "Int": "i",
    "Long": "q",
    "Float": "f",
    "Double": "d",
}


@dataclass
class Tensor:
    shape: list[int]
    values: list[float]
    code: str


class Reader:
    """Tables become dicts. Other objects become their bodies, and functions are passed over."""

    def __init__(self, path: Path) -> None:
        self.file = io.BytesIO(path.read_bytes())
        self.seen: dict[int, Value] = {}

    def take(self, code: str, count: int = 1) -> tuple[Value, ...]:
        layout = struct.Struct(f"<{count}{code}")
        return layout.unpack(self.file.read(layout.size))

    def text(self) -> str:
        return self.file.read(self.take("i")[0]).decode("latin-1")

    def value(self) -> Value:
        (tag,) = self.take("i")
        if tag == NIL:
            return None
        if tag in (NUMBER, BOOLEAN):
            return self.take("d" if tag == NUMBER else "i")[0]
        if tag == STRING:
            return self.text()
        (number,) = self.take("i")
        if number not in self.seen:
            self.seen[number] = table = {}
            if tag == TABLE:
                for _ in range(self.take("i")[0]):
                    key, item = self.value(), self.value()
                    table[key if type(key) in (str, float) else id(key)] = item
            elif tag == OBJECT:
                self.seen[number] = self.instance()
            else:
                self.text()
                self.value()
        return self.seen[number]

    def instance(self) -> Value:
        self.text()
        name = self.text()
        if not name.startswith("torch."):
            return self.value()
        code = next((code for kind, code in CODES.items() if kind in name), "f")
        if name.endswith("Storage"):
            return self.take(code, self.take("q")[0])
        (rank,) = self.take("i")
        shape, strides = self.take("q", rank), self.take("q", rank)
        positions = [self.take("q")[0] - 1]
        storage = self.value()
        for axis, size in enumerate(shape):
            positions = [at + i * strides[axis] for at in positions for i in range(size)]
        return Tensor(list(shape), [storage[at] for at in positions] if rank else [], code)


def write_t7(path: Path, root: Value) -> None:
    """A pair (class, fields) becomes a module, and a PyTorch tensor a FloatTensor."""
    ids = iter(range(1, 1 << 30))

    def text(string: str) -> bytes:
        return struct.pack("<i", len(string)) + string.encode()

    def head(name: str, version: int = 1) -> bytes:
        return struct.pack("<ii", OBJECT, next(ids)) + text(f"V {version}") + text(name)

    def parts(value: Value) -> Iterator[bytes]:
        if isinstance(value, bool):
            yield struct.pack("<ii", BOOLEAN, value)
        elif type(value) in (int, float):
            yield struct.pack("<id", NUMBER, value)
        elif isinstance(value, str):
            yield struct.pack("<i", STRING) + text(value)
        elif isinstance(value, tuple):
            yield head(value[0], 2 if "BatchNorm" in value[0] else 1)
            yield from parts({**value[1], "train": True})
        elif type(value) in (list, dict):
            yield struct.pack("<iii", TABLE, next(ids), len(value))
            for key, item in enumerate(value, 1) if isinstance(value, list) else value.items():
                yield from parts(key)
                yield from parts(item)
        else:
            data = value.detach().cpu().contiguous()
            layout = f"<i{2 * data.dim() + 1}q"
            yield head("torch.FloatTensor")
            yield struct.pack(layout, data.dim(), *data.shape, *data.stride(), 1)
            yield head("torch.FloatStorage") + struct.pack("<q", data.numel())
            yield ctypes.string_at(data.data_ptr(), 4 * data.numel())

    with path.open("wb") as file:
        file.writelines(parts(root))


# ---- The checks. Each returns a section of the report, with a status.


class Wick:
    def __init__(self, program: Path, device: str, scratch: Path) -> None:
        self.program, self.device, self.scratch = program, device, scratch
        self.results = scratch / "results.t7"

    def call(self, *arguments: object) -> dict[str, Value]:
        """What the command printed, with its exit status and messages."""
        command = [str(item) for item in (self.program, *arguments, "--json")]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        printed = json.loads(done.stdout) if done.stdout and done.returncode >= 0 else {}
        return {**printed, "exit_status": done.returncode, "messages": done.stderr.strip()}

    def run(self, model: Path, case: Path, *options: object) -> dict[str, Value]:
        options += ("--device", self.device, "-o", self.results, "--force")
        return self.call("run", model, "--input", case, *options)


def check_self_test(wick: Wick) -> dict[str, Value]:
    result = wick.call("devices", "--self-test", "--device", wick.device)
    return {"status": {0: "passed", 2: "no device"}.get(result["exit_status"], "failed"), **result}


def errors(actual: Value, expected: Value, same_shape: bool) -> Iterator[float]:
    """Of each tensor: its largest difference, over 1 plus its largest magnitude."""
    if isinstance(expected, float):
        expected, same_shape = Tensor([1], [expected], "d"), False
    if isinstance(expected, dict):
        if not isinstance(actual, dict) or actual.keys() != expected.keys():
            yield math.inf
            return
        for key, item in expected.items():
            yield from errors(actual[key], item, same_shape)
    elif expected.values:  # Torch7 leaves the gradient of indices empty.
        wanted = expected.values
        fits = isinstance(actual, Tensor) and len(actual.values) == len(wanted)
        if not fits or (same_shape and actual.shape != expected.shape):
            yield math.inf
            return
        scale = 1 + max((abs(value) for value in wanted if math.isfinite(value)), default=0)
        for i, value in enumerate(actual.values):
            if value != wanted[i] and not (math.isnan(value) and math.isnan(wanted[i])):
                gap = abs(value - wanted[i])
                yield math.inf if math.isnan(gap) else gap / scale


def is_double(value: Value) -> bool:
    if isinstance(value, dict):
        return all(is_double(item) for item in value.values())
    return not isinstance(value, Tensor) or value.code != "f"


def check_case(wick: Wick, model: Path, case: Path, routes: dict[str, Counter]) -> dict[str, Value]:
    result = wick.run(model, case)
    if result["exit_status"] != 0:
        return {"passed": False, "problem": f"{result['messages']} ({result['exit_status']})"}
    for primitive, counts in result["routes"].items():
        routes.setdefault(primitive, Counter()).update(counts)
    expected, actual = Reader(case).value(), Reader(wick.results).value()
    fields = [name for name in ("output", "gradInput", "gradParameters") if expected.get(name)]
    gaps = [gap for f in fields for gap in errors(actual.get(f), expected[f], f == "output")]
    error = max(gaps, default=0.0)
    tolerance = 1e-8 if is_double(expected["output"]) and is_double(actual["output"]) else 1e-4
    return {"passed": error <= tolerance, "error": f"{error:.2g}", "tolerance": tolerance}


def check_cases(wick: Wick, data: Path) -> dict[str, Value]:
    files = [(path, path) for path in sorted(data.glob("layers/*.t7"))]
    for case in sorted(data.glob("checkpoints/*.case.t7")):
        files.append((case.with_name(case.name.replace(".case", "")), case))
    routes: dict[str, Counter] = {}
    cases = {}
    for model, case in files:
        name = f"{model.parent.name}/{model.stem}"
        cases[name] = check_case(wick, model, case, routes)
        print(f"{len(cases)}/{len(files)} {name}: {cases[name]}", file=sys.stderr)
    failed = [name for name, case in cases.items() if not case["passed"]]
    # Wick's own kernels give right results too, so the cases alone would not show an idle cuDNN.
    if wick.device != "cpu" and not routes.get("Convolution", {}).get("library"):
        failed.append("cuDNN ran no convolution")
    return {
        "status": "failed" if failed else "passed",
        "summary": f"{sum(case['passed'] for case in cases.values())} of {len(cases)} match Torch7",
        "failed": failed,
        "routes": routes,
        "cases": cases,
    }


def resnet50(torch: Value) -> tuple[Value, Value]:
    """The same network twice, with the same weights: for PyTorch, and for write_t7."""
    nn = torch.nn

    class Residual(nn.Sequential):
        def forward(self, x: Value) -> Value:
            return self[0](x).add_(self[1](x)).relu_()

    def chain(*layers: Value) -> Value:
        return nn.Sequential(*(a for a, _ in layers)), ("nn.Sequential", holding(layers))

    def holding(layers: Value) -> Value:
        return {"modules": [b for _, b in layers]}

    def weights(layer: Value) -> Value:
        named = dict(layer.named_parameters())
        return {**named, **{"grad" + k.title(): torch.zeros_like(v) for k, v in named.items()}}

    def window(size: int, stride: int, pad: int) -> Value:
        return {"kW": size, "kH": size, "dW": stride, "dH": stride, "padW": pad, "padH": pad}

    def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> Value:
        conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
        norm = nn.BatchNorm2d(outputs)
        settings = {
            "nInputPlane": inputs,
            "nOutputPlane": outputs,
            **window(size, stride, size // 2),
        }
        state = {
            "running_mean": norm.running_mean,
            "running_var": norm.running_var,
            "eps": norm.eps,
        }
        return chain(
            (conv, ("nn.SpatialConvolution", {**weights(conv), **settings})),
            (norm, ("nn.SpatialBatchNormalization", {**weights(norm), **state})),
        )

    relu = nn.ReLU(inplace=True), ("nn.ReLU", {"threshold": 0, "val": 0})

    def block(inputs: int, width: int, stride: int) -> Value:
        first, last = convolution(inputs, width, 1), convolution(width, 4 * width, 1)
        branch = chain(first, relu, convolution(width, width, 3, stride), relu, last)
        shortcut = nn.Identity(), ("nn.Identity", {})
        if inputs != 4 * width:
            shortcut = convolution(inputs, 4 * width, 1, stride)
        steps = [("nn.ConcatTable", holding([branch, shortcut])), ("nn.CAddTable", {}), relu[1]]
        return Residual(branch[0], shortcut[0]), ("nn.Sequential", {"modules": steps})

    pool = nn.MaxPool2d(3, 2, 1), ("nn.SpatialMaxPooling", window(3, 2, 1))
    layers, planes = [convolution(3, 64, 7, 2), relu, pool], 64
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for i in range(blocks):
            layers.append(block(planes, width, 2 if i == 0 and width > 64 else 1))
            planes = 4 * width
    linear = nn.Linear(planes, 1000)
    average = {**window(7, 1, 0), "divide": True, "count_include_pad": True}
    return chain(
        *layers,
        (nn.AvgPool2d(7), ("nn.SpatialAveragePooling", average)),
        (nn.Flatten(), ("nn.Squeeze", {"numInputDims": 3})),
        (linear, ("nn.Linear", weights(linear))),
    )


def time_resnet(wick: Wick, batch: int, steps: int) -> dict[str, Value]:
    try:
        import torch
    except ImportError:
        return {"status": "skipped", "summary": "PyTorch is not installed"}
    if wick.device != "cpu" and not torch.cuda.is_available():
        return {"status": "skipped", "summary": "this PyTorch sees no GPU"}
    torch.manual_seed(0)
    torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark = True, False
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    model, twin = resnet50(torch)
    images, gradient = torch.randn(batch, 3, 224, 224), torch.randn(batch, 1000)
    files = wick.scratch / "resnet.t7", wick.scratch / "images.t7"
    write_t7(files[0], twin)
    write_t7(files[1], {"input": images, "gradOutput": gradient})
    ours = wick.run(*files, "--repeat", steps)
    if ours["exit_status"] != 0:
        return {"status": "failed", "summary": ours["messages"]}

    model, gradient = model.to(wick.device), gradient.to(wick.device)
    images = images.to(wick.device).requires_grad_()
    seconds = []
    for _ in range(1 + steps):
        start = time.perf_counter()
        model.zero_grad()
        images.grad = None
        output = model(images)
        output.backward(gradient)
        images.grad.flatten()[0].item()  # Waits for the device.
        seconds.append(time.perf_counter() - start)
    expected = Tensor([batch, 1000], output.flatten().tolist(), "f")
    error = max(errors(Reader(wick.results).value()["output"], expected, True), default=0.0)
    times = statistics.median(ours["seconds"]), statistics.median(seconds[1:])
    return {
        "status": "passed" if error <= 1e-4 else "failed",
        "summary": f"at batch {batch}, Wick {times[0]:.3g} s and PyTorch {times[1]:.3g} s, "
        f"a ratio of {times[0] / times[1]:.2f}; the outputs differ by {error:.2g}",
        "wick": ours,
        "pytorch": {"version": str(torch.__version__), "seconds": seconds[1:]},
    }


def find_program(given: Path, scratch: Path) -> Path:
    if given.name.endswith(".tar.xz"):
        subprocess.run(["tar", "-xf", given, "--strip-components=1", "-C", scratch], check=True)
        given = scratch
    return (given / "bin/wick" if given.is_dir() else given).resolve()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("wick", type=Path, help="the archive, its unpacked folder, or the program")
    add("--data", type=Path, default=Path(__file__).resolve().parent.parent / "data")
    add("--device", default="cuda", help="cuda, cuda:N, or cpu to try this script itself")
    add("--report", type=Path, default=Path("wick-gpu-report.json"))
    add("--batch", type=int, default=32, help="for ResNet-50")
    add("--steps", type=int, default=10, help="timed, after one that warms up")
    options = parser.parse_args()
    if not any(options.data.glob("layers/*.t7")):
        parser.error(f"{options.data} has no layers/*.t7; pass Wick's tests/data with --data")
    if min(options.batch, options.steps) < 1:
        parser.error("--batch and --steps must be at least 1")

    # Beside the report, since a server may not run programs from its temporary folder.
    with tempfile.TemporaryDirectory(dir=options.report.resolve().parent) as folder:
        wick = Wick(find_program(options.wick, Path(folder)), options.device, Path(folder))
        version = subprocess.check_output([wick.program, "--version"], text=True).strip()
        report = {"wick": version, "device": wick.device, "system": platform.platform()}
        checks = {
            "self_test": lambda: check_self_test(wick),
            "reference": lambda: check_cases(wick, options.data),
            "resnet50": lambda: time_resnet(wick, options.batch, options.steps),
        }
        for name, check in checks.items():
            report[name] = section = check()
            options.report.write_text(json.dumps(report, indent=1) + "\n")
            detail = section.get("summary") or section["messages"]
            print(f"{name}: {section['status']}" + (f": {detail}" if detail else ""))
            if section["status"] == "no device":
                return 2
    print(f"Wrote {options.report}")
    return int(any(report[name]["status"] == "failed" for name in checks))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"check_gpu.py: {error}", file=sys.stderr)
        sys.exit(2)
