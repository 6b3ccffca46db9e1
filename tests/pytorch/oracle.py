"""Real PyTorch as the judge of what Wick reads and writes.

Arguments: the wick program, the name of a check, and a folder of files where the check takes one.
A check fails by raising.
"""

import argparse
import collections
import contextlib
import io
import json
import os
import pathlib
import pickle
import subprocess
import sys
import tempfile
import types
import warnings
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy
import safetensors.torch
import torch
from torch import nn

WICK = sys.argv[1]
CHECKS: dict[str, Callable[..., None]] = {}


def check(function: Callable[..., None]) -> Callable[..., None]:
    CHECKS[function.__name__] = function
    return function


def wick(*arguments: object, status: int = 0) -> str:
    result = subprocess.run([WICK, *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == status, (arguments, result.stdout, result.stderr)
    return result.stdout + result.stderr


def convert(source: Path | str, *edits: str) -> Path:
    is_safetensors = "safetensors" in Path(source).name
    target = Path(tempfile.mkdtemp(dir=".")) / ("out.safetensors" if is_safetensors else "out.pt")
    report = json.loads(wick("convert", source, "-o", target, "--json", *edits))
    assert report["verification"]["verdict"] == "verified", (source, edits)
    assert report["file_bytes_after"] == target.stat().st_size
    return target


def saved(value: object, **options: object) -> Path:
    path = Path(tempfile.mkdtemp(dir=".")) / "in.pt"
    torch.save(value, path, **options)
    return path


def findings(path: Path) -> set[str]:
    result = subprocess.run([WICK, "check", path, "--json"], capture_output=True)
    return {finding["kind"] for finding in json.loads(result.stdout)["findings"]}


def load(path: Path, **options: object) -> object:
    """Only for the project's own files: it runs what they call."""
    if path.name.endswith(".index.json"):
        shards = sorted(set(json.loads(path.read_text())["weight_map"].values()))
        return {key: value for name in shards for key, value in load(path.parent / name).items()}
    if path.suffix == ".safetensors":
        return safetensors.torch.load_file(path)
    with contextlib.redirect_stdout(io.StringIO()):
        return torch.load(path, **{"map_location": "cpu", "weights_only": False, **options})


def leaves(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    """Every tensor and plain value, and the type of all that holds them."""
    if isinstance(value, torch.Tensor):
        yield path, value
        yield from leaves(dict(vars(value)), f"{path}/vars")
    elif isinstance(value, dict | list | tuple):
        yield f"{path}/type", type(value).__name__
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}/{key}")
        yield from leaves(dict(vars(value)), f"{path}/vars") if hasattr(value, "__dict__") else ()
    elif isinstance(value, nn.Module | argparse.Namespace):
        yield f"{path}/type", type(value).__name__
        yield from leaves(vars(value), path)
    else:
        yield path, repr(value.tolist() if isinstance(value, numpy.ndarray) else value)


def tensors_of(value: object) -> dict[str, torch.Tensor]:
    return {path: leaf for path, leaf in leaves(value) if isinstance(leaf, torch.Tensor)}


def bits(tensor: torch.Tensor) -> tuple[object, ...]:
    dense = tensor.dequantize() if tensor.is_quantized else tensor.detach().to_dense()
    dense = dense.resolve_conj().resolve_neg()
    if dense.is_floating_point() and dense.element_size() > 1:
        dense = torch.where(dense.isnan(), torch.nan, dense)
    flat = torch.empty(dense.numel(), dtype=dense.dtype).copy_(dense.reshape(-1))
    return tensor.dtype, tensor.shape, tensor.layout, flat.view(torch.uint8).numpy().tobytes()


def ties(value: object) -> set[tuple[str, str]]:
    """The pairs of tensors that have an element in common."""
    elements = {}
    for path, tensor in tensors_of(value).items():
        if tensor.layout == torch.strided and tensor.numel() > 0:
            count = tensor.untyped_storage().nbytes() // tensor.element_size()
            view = torch.arange(count).as_strided(
                tensor.shape, tensor.stride(), tensor.storage_offset()
            )
            elements[path] = tensor.untyped_storage().data_ptr(), set(view.reshape(-1).tolist())
    return {
        (a, b)
        for a, (storage, ours) in elements.items()
        for b, (other, theirs) in elements.items()
        if a < b and storage == other and not ours.isdisjoint(theirs)
    }


def assert_alike(before: object, after: object, cast: torch.dtype | None = None) -> None:
    ours, theirs = dict(leaves(before)), dict(leaves(after))
    assert ours.keys() == theirs.keys(), ours.keys() ^ theirs.keys()
    for path, was in ours.items():
        now = theirs[path]
        if not isinstance(was, torch.Tensor):
            assert was == now, (path, was, now)
            continue
        assert (type(was), was.requires_grad) == (type(now), now.requires_grad), path
        if (
            cast
            and was.is_floating_point()
            and was.element_size() > 1
            and not path.endswith(("/step", "_score"))
        ):
            was = was.to(cast)
        assert bits(was) == bits(now), path
    assert ties(before) == ties(after)


def references(folder: Path) -> Iterator[tuple[Path, dict]]:
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        yield folder / name, expected


def network() -> nn.Module:
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(5, 7), nn.BatchNorm1d(7), nn.Tanh(), nn.Linear(7, 3))


@check
def edits_keep_values_and_ties(folder: Path) -> None:
    cases = [([], None), (["--compact", "--cpu"], None)]
    cases += [
        (["--type", name], dtype)
        for name, dtype in [
            ("bfloat16", torch.bfloat16),
            ("half", torch.half),
            ("double", torch.double),
        ]
    ]
    for source, expected in references(folder):
        before = load(source)
        for edits, cast in cases:
            if (source.name, cast) == ("nan.pt", torch.half):
                assert "overflows" in wick("convert", source, *edits, "-o", "out.pt", status=1)
                continue
            target = convert(source, *edits)
            after = load(target)
            if expected["format"].startswith("sharded"):
                after = dict(after)
            assert_alike(before, after, cast)
            if zipfile.is_zipfile(target) and edits:
                assert zipfile.ZipFile(target).testzip() is None
                assert_alike(load(target), load(target, mmap=True))
            if expected["weights_only"]:
                torch.load(target, **({} if "--cpu" in edits else {"map_location": "cpu"}))


@check
def weights_only_is_as_reported(folder: Path) -> None:
    for source, expected in references(folder):
        if expected["weights_only"] is not False:
            continue
        before = load(source)
        if source.name == "foreign_callable.pt":
            assert "builtins.print" in wick(
                "convert", source, "--weights-only", "--dry-run", status=2
            )
            continue
        target = convert(source, "--weights-only")
        assert "not-weights-only" not in findings(target)
        after = load(target, weights_only=True)
        if isinstance(before, nn.Module):
            assert list(after) == list(before.state_dict())
            assert_alike(dict(before.state_dict()), dict(after))
        else:
            plain = tensors_of(after)
            assert all(
                bits(plain[path]) == bits(tensor) for path, tensor in tensors_of(before).items()
            )


@check
def plain_forms_keep_their_values() -> None:
    array = numpy.arange(6.0).reshape(2, 3)
    arrays = {
        "c": array,
        "fortran": array.T,
        "big": array.astype(">i4"),
        "none": array[:0],
        "lone": numpy.array(2.5),
    }
    scalars = [numpy.float32(0.5), numpy.int64(-3), numpy.bool_(True)]
    for protocol in 2, 3, 4, 5:
        value = {
            **arrays,
            "scalars": scalars,
            "options": argparse.Namespace(rate=0.1, out=pathlib.PurePosixPath("/a/b"), empty=b""),
            "counts": collections.defaultdict(list, a=[1]),
            "set": {1, 2},
        }
        after = load(
            convert(saved(value, pickle_protocol=protocol), "--weights-only"), weights_only=True
        )
        for key, was in arrays.items():
            assert after[key].shape == was.shape and after[key].tolist() == was.tolist(), key
        assert repr(after["scalars"]) == "[0.5, -3, True]"
        assert after["options"] == {"rate": 0.1, "out": "/a/b", "empty": b""}
        assert (after["counts"], after["set"]) == ({"a": [1]}, {1, 2})


class Slotted:
    __slots__ = ("size",)


class Listed(list):
    pass


class Keyed(dict):
    def __new__(cls, *, name: str) -> "Keyed":
        return super().__new__(cls)

    def __init__(self, *, name: str) -> None:
        self.name = name

    def __getnewargs_ex__(self) -> tuple[tuple, dict]:
        return (), {"name": self.name}


@check
def unusual_values_survive_a_rewrite() -> None:
    complex_values = torch.randn(9, dtype=torch.complex64)
    for protocol, zipped in (2, False), (2, True), (3, True), (4, False), (5, True):
        ring: list = []
        ring.append((ring,))
        slotted, keyed = Slotted(), Keyed(name="k")
        slotted.size, keyed["x"] = 3, 4
        plain = [
            2**63,
            -(2**70),
            -1,
            2**31,
            b"\0\xff",
            bytearray(b"ab"),
            frozenset({1}),
            1j,
            "\xe9\ud800",
            -0.0,
            {(1, 2): None},
            list(range(2500)),
        ]
        value = {
            "slice": torch.arange(100.0)[10:20],
            "conjugate": complex_values[2:4].conj(),
            "storage": torch.arange(3).untyped_storage() if zipped else None,
            "ring": ring[0],
            "objects": [slotted, Listed([1, 2]), keyed, collections.Counter("aab")],
            "plain": plain,
        }
        source = saved(value, pickle_protocol=protocol, _use_new_zipfile_serialization=zipped)
        target = convert(source, "--compact")
        assert target.read_bytes() != source.read_bytes()
        after = load(target)
        assert repr(after["plain"]) == repr(plain)
        assert after["ring"][0][0] is after["ring"]
        assert bits(after["conjugate"]) == bits(value["conjugate"])
        assert after["slice"].untyped_storage().nbytes() == 40
        assert not zipped or list(after["storage"].untyped()) == list(value["storage"])
        slots, listed, items, counter = after["objects"]
        assert (slots.size, type(listed), listed, items.name, items, counter) == (
            3,
            Listed,
            [1, 2],
            "k",
            {"x": 4},
            {"a": 2, "b": 1},
        )

    Path("plain.pkl").write_bytes(pickle.dumps(network().state_dict()))
    assert_alike(network().state_dict(), load(convert("plain.pkl"), weights_only=True))


@check
def adam_resumes_from_a_cleaned_checkpoint() -> None:
    def train(model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        torch.manual_seed(1)
        for _ in range(3):
            optimizer.zero_grad()
            model(torch.randn(4, 5)).square().sum().backward()
            optimizer.step()

    model = network()
    optimizer = torch.optim.Adam(model.parameters())
    train(model, optimizer)
    source = saved(
        {
            "model": model.state_dict(),
            "optimizer": optimizer.state_dict(),
            "losses": torch.rand(9999)[:3],
        }
    )
    wick("clean", source, "-o", "clean.pt")
    assert Path("clean.pt").stat().st_size < source.stat().st_size - 30000
    checkpoint = torch.load("clean.pt", mmap=True)
    resumed = network()
    resumed.load_state_dict(checkpoint["model"])
    other = torch.optim.Adam(resumed.parameters())
    other.load_state_dict(checkpoint["optimizer"])
    train(model, optimizer)
    train(resumed, other)
    assert_alike(model.state_dict(), resumed.state_dict())
    assert list(torch.load(convert(source, "--drop-optimizer"))) == ["model", "losses"]


@check
def keys_load_into_the_model(folder: Path) -> None:
    plain = load(folder / "state_dict.pt")
    for name in "prefix_module.pt", "prefix_orig_mod.pt", "prefix_both.pt":
        after = load(convert(folder / name, "--strip-prefix"))
        assert list(after) == list(plain) and after._metadata == plain._metadata
    outer = nn.ModuleDict({"body": network(), "head": nn.Linear(3, 2)})
    network().load_state_dict(
        torch.load(convert(saved({"net": outer.state_dict()}), "--extract", "net.body"))
    )
    wrapped = saved(nn.DataParallel(network()))
    network().load_state_dict(torch.load(convert(wrapped, "--weights-only", "--strip-prefix")))
    tied = load(convert(folder / "tie_lost.pt", "--tie-duplicates"))
    assert ties(tied) == {("/embed.weight", "/head.weight")}


@check
def exports_keep_keys_and_ties(folder: Path) -> None:
    for source, _ in references(folder):
        before = load(source)
        before = before.state_dict() if isinstance(before, nn.Module) else before
        if not all(isinstance(value, torch.Tensor) for value in before.values()):
            continue
        wanted = {key: value.detach() for key, value in before.items()}
        wick("export", source, "-o", "out.pt", "--force")
        assert_alike(wanted, dict(torch.load("out.pt", mmap=True)))
        if source.name in ("sparse.pt", "quantized.pt", "dtypes.pt"):
            assert "hold" in wick("export", source, "-o", "out.safetensors", "--force", status=2)
            continue
        wick("export", source, "-o", "out.safetensors", "--force")
        after = safetensors.torch.load_file("out.safetensors")
        assert {key: bits(value) for key, value in after.items()} == {
            key: bits(value) for key, value in wanted.items()
        }
        with safetensors.safe_open("out.safetensors", "pt") as file:
            assert bool(json.loads(file.metadata()["ties"])) == bool(ties(wanted))
        wick("inspect", "out.safetensors")

    for name in "out.pth", "torch7.safetensors":
        wick("export", folder / "../checkpoints/siamese.t7", "-o", name)
    kept, copied = load(Path("out.pth"), weights_only=True), load(Path("torch7.safetensors"))
    assert {key: bits(kept[key]) for key in kept} == {key: bits(copied[key]) for key in copied}
    assert len(ties(kept)) == 4


@check
def a_quantized_model_stays_whole(folder: Path) -> None:
    model = torch.ao.quantization.quantize_dynamic(network(), {nn.Linear}).eval()
    source = saved(model.state_dict())
    after = torch.load(convert(source, "--type", "half"))
    assert (after["0.scale"].dtype, after["1.weight"].dtype) == (torch.float, torch.half)
    model.load_state_dict(after)
    assert model(torch.ones(2, 5)).shape == (2, 3)
    assert "_packed_params" in wick("export", source, "-o", "out.safetensors", status=2)
    for name in "quantized.pt", "sparse.pt":
        assert_alike(load(folder / name), load(convert(folder / name, "--format", "legacy")))
    nested = saved(torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]))
    assert "nested tensor" in wick("convert", nested, "--format", "legacy", "--dry-run", status=2)


@check
def small_floats_have_their_values() -> None:
    names = "e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu"
    for dtype in (getattr(torch, f"float8_{name}") for name in names):
        values = torch.arange(256, dtype=torch.uint8).view(dtype)
        wide = values.float()
        result = subprocess.run(
            [WICK, "check", saved({"w": values})], capture_output=True, text=True
        )
        assert f"{wide.isnan().sum()} NaN" in result.stdout, result.stdout
        assert f"{wide.isinf().sum()} infinit" in result.stdout, result.stdout
        for at in 1, 9, 100, 200:
            other = values.view(torch.uint8).clone()
            other[at] += 1
            report = wick("verify", saved({"w": values}), saved({"w": other.view(dtype)}), status=1)
            assert f"{wide[at].item():.9g} became {wide[at + 1].item():.9g}" in report, report


@check
def public_files_keep_their_values(folder: Path) -> None:
    """These are strangers' files, so PyTorch loads them only with weights_only."""
    compared = 0
    for source in sorted(folder.glob("*/*")):
        if source.read_bytes().startswith(b"version https"):
            continue
        try:
            before = load(source, weights_only=True)
        except (pickle.UnpicklingError, RuntimeError):
            assert "not-weights-only" in findings(source), source
            continue
        assert "not-weights-only" not in findings(source), source
        assert_alike(
            before, torch.load(convert(source, "--cpu", "--compact", "--format", "zip"), mmap=True)
        )
        compared += 1
    assert compared >= 5


@check
def transformers_loads_a_cast_model(folder: Path) -> None:
    from transformers import AutoModelForCausalLM

    Path("cast").mkdir()
    Path("cast/config.json").write_bytes((folder / "config.json").read_bytes())
    wick("convert", folder, "--type", "bfloat16", "-o", "cast/model.safetensors")
    ours, theirs = (
        AutoModelForCausalLM.from_pretrained(path, dtype=torch.bfloat16)
        for path in ("cast", folder)
    )
    tokens = torch.tensor([[464, 3139, 286, 4881, 318]])
    assert torch.equal(ours(tokens).logits, theirs(tokens).logits)
    assert ours.lm_head.weight is ours.get_input_embeddings().weight


def main() -> None:
    warnings.simplefilter("ignore")
    cases = sys.modules["pytorch_cases"] = types.ModuleType("pytorch_cases")
    cases.CachingModel = type("CachingModel", (nn.Module,), {})
    folders = [Path(name).resolve() for name in sys.argv[3:]]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        CHECKS[sys.argv[2]](*folders)


if __name__ == "__main__":
    main()
