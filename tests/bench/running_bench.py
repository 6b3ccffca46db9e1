"""`wick run` beside PyTorch on two LSTMs, and beside ONNX Runtime on two convolutional networks.

Run it with a Python that has ONNX Runtime. Its arguments are the build folder, and perhaps the
names of the works. WICK_PYTORCH names a Python with torch. docs/performance.md has the method.
"""

import glob
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

import numpy

ROUNDS = 5
WARM_STEPS = 3
CORES = len(os.sched_getaffinity(0))

MAKE_LSTMS = """
import torch
torch.save(torch.nn.LSTM(256, 256, 2).state_dict(), "lstms.pt")
torch.save([torch.rand(200, 50, 256) * 2 - 1 for _ in range(2)], "case.pt")
"""
PYTORCH = """
import torch
start = time.perf_counter()
model = torch.nn.LSTM(256, 256, 2)
model.load_state_dict(torch.load("lstms.pt"))
x, gradient = torch.load("case.pt")
x.requires_grad_()
def step():
    model.zero_grad()
    x.grad = None
    y = model(x)[0]
    y.backward(gradient)
    return [y, x.grad, *(parameter.grad for parameter in model.parameters())]
torch.save(step(), "theirs.pt")
"""
ONNX_RUNTIME = f"""
import numpy, onnxruntime
start = time.perf_counter()
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = {CORES}
session = onnxruntime.InferenceSession("model.onnx", options)
feed = {{session.get_inputs()[0].name: numpy.load("input.npy")}}
def step():
    return session.run(None, feed)[0]
numpy.save("theirs.npy", step())
"""
TIME_STEPS = f"""
print(time.perf_counter() - start)
for _ in range({WARM_STEPS}):
    start = time.perf_counter()
    step()
    print(time.perf_counter() - start)
"""


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def compare(work: str, ours: list[str], result: str, python: str, program: str) -> None:
    """The two take turns, so that a busy spell of the machine hits both."""
    whole: list[list[float]] = [[], []]
    warm: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for earlier in glob.glob("ours.*") + glob.glob("theirs.*"):
            os.remove(earlier)
        os.sync()
        start = time.perf_counter()
        output_of(*ours, "-o", result)
        whole[0].append(time.perf_counter() - start)
        warm[0] += json.loads(output_of(*ours, "--repeat", str(WARM_STEPS), "--json"))["seconds"]
        lines = output_of(python, "-c", f"import time{program}{TIME_STEPS}").split()
        whole[1].append(float(lines[0]))
        warm[1] += map(float, lines[1:])
    for name, times in ("a whole run", whole), ("a warm step", warm):
        wick, peer = map(statistics.median, times)
        print(f"{work}, {name}: Wick {wick:.3f} s, the peer {peer:.3f} s, ratio {wick / peer:.2f}")


def main() -> None:
    build = os.path.abspath(sys.argv[1])
    works = sys.argv[2:] or ["lstms", "thin", "style"]
    wick, make_model = f"{build}/bin/wick", f"{build}/tests/bin/make_model"
    run = [wick, "run", "model.t7", "--device", "cpu", "--input"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        pytorch = os.environ.get("WICK_PYTORCH")
        if "lstms" in works and not pytorch:
            print("lstms is skipped: WICK_PYTORCH is not set")
        elif "lstms" in works:
            output_of(make_model, "model.t7", "lstms", "0")
            output_of(make_model, "case.t7", "lstm-case", "0")
            output_of(pytorch, "-c", MAKE_LSTMS)
            compare("lstms", [*run, "case.t7"], "ours.t7", pytorch, PYTORCH)
        for work, blocks, shape in ("thin", 4, (8, 3, 360, 640)), ("style", 5, (1, 3, 512, 512)):
            if work not in works:
                continue
            output_of(make_model, "model.t7", work, str(blocks))
            numpy.save("input.npy", numpy.random.default_rng(0).random(shape, numpy.float32))
            export = ["--shape", "x".join(map(str, shape)), "--fixed-shapes"]
            output_of(wick, "export", "model.t7", *export, "--force", "-o", "model.onnx")
            compare(work, [*run, "input.npy"], "ours.npy", sys.executable, ONNX_RUNTIME)
            ours, theirs = numpy.load("ours.npy"), numpy.load("theirs.npy")
            if not abs(ours - theirs).max() <= 1e-3 * abs(theirs).max():
                sys.exit(f"{work}: the two results differ")


if __name__ == "__main__":
    main()
