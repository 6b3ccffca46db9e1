"""Wick beside PyTorch on an Adam checkpoint of 1.5 GB, and on files with many tensors.

Run it with a Python that has PyTorch. Its argument is the wick program. docs/performance.md has
the method.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS = 5

MAKE_ADAM = """
model = torch.nn.Sequential(*(torch.nn.Linear(1024, 1024) for _ in range(119)))
optimizer = torch.optim.Adam(model.parameters())
model(torch.randn(2, 1024)).sum().backward()
optimizer.step()
torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict()}, sys.argv[1])
"""
MAKE_MANY = """
keys = (f"block{i // 100}.layer{i % 100}.weight" for i in range(int(sys.argv[2])))
torch.save({key: torch.randn(16) for key in keys}, sys.argv[1])
"""
LIST = """
for key, tensor in torch.load(sys.argv[1], mmap=True)["model"].items():
    print(key, tensor.shape)
"""
TRIM = """
model = torch.load(sys.argv[1], mmap=True)["model"]
torch.save({"model": {key: tensor.bfloat16() for key, tensor in model.items()}}, sys.argv[2])
"""


def python(program: str, *arguments: str) -> list[str]:
    return [sys.executable, "-c", f"import sys, torch\n{program}", *arguments]


def measure(command: list[str], output: str | None = None) -> tuple[float, float]:
    """The median seconds and the peak megabytes of a whole process."""
    seconds, peak = [], 0
    for _ in range(ROUNDS):
        os.sync()
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - start)
        if status != 0:
            sys.exit(f"{command[:2]} failed")
        peak = max(peak, usage.ru_maxrss)
        if output:
            os.remove(output)
    return statistics.median(seconds), peak * 1024 / 1e6


def compare(work: str, first: tuple[float, float], second: tuple[float, float]) -> None:
    figures = " and ".join(f"{seconds:.3f} s, {peak:.0f} MB" for seconds, peak in (first, second))
    print(f"{work}: {figures}; ratios {second[0] / first[0]:.1f} and {second[1] / first[1]:.1f}")


def main() -> None:
    wick = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run(python(MAKE_ADAM, "adam.pt"), check=True)
        print(f"adam.pt has {os.path.getsize('adam.pt') / 1e9:.2f} GB. Wick, then PyTorch:")
        compare("list", measure([wick, "inspect", "adam.pt"]), measure(python(LIST, "adam.pt")))
        cast = ["--type", "bfloat16", "-o", "out.pt"]
        ours = measure([wick, "convert", "adam.pt", "--drop-optimizer", *cast], "out.pt")
        compare("trim", ours, measure(python(TRIM, "adam.pt", "out.pt"), "out.pt"))

        print("Wick on 10,000 tensors, then on 100,000:")
        counts = "10000", "100000"
        for count in counts:
            subprocess.run(python(MAKE_MANY, f"{count}.pt", count), check=True)
        compare("inspect", *(measure([wick, "inspect", f"{count}.pt"]) for count in counts))
        compare(
            "cast",
            *(measure([wick, "convert", f"{count}.pt", *cast], "out.pt") for count in counts),
        )


if __name__ == "__main__":
    main()
