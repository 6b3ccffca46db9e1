"""Serves the real readers of exported files to the C++ tests."""

import json

import h5py
import numpy as np
import onnx
import onnxruntime
import safetensors
from serving import Json, save, serve


def describe_onnx(file: str, folder: str) -> Json:
    model = onnx.load(file)
    onnx.checker.check_model(model, full_check=True)
    return {
        "operators": [node.op_type for node in model.graph.node],
        "tensors": {
            tensor.name: save(folder, index, onnx.numpy_helper.to_array(tensor))
            for index, tensor in enumerate(model.graph.initializer)
            if not tensor.name.startswith("/")
        },
    }


def run_onnx(file: str, folder: str, runs: list[list[str]]) -> Json:
    onnx.checker.check_model(file, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    types = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(int64)": np.int64}
    outputs: list[str] = []
    for inputs in runs:
        feed = {
            port.name: np.load(path).astype(types[port.type])
            for port, path in zip(session.get_inputs(), inputs, strict=True)
        }
        for array in session.run(None, feed):
            outputs.append(save(folder, len(outputs), array))
    return {"outputs": outputs}


def read_safetensors(file: str, folder: str) -> Json:
    with safetensors.safe_open(file, "np") as opened:
        return {
            "tensors": {
                name: save(folder, index, opened.get_tensor(name))
                for index, name in enumerate(opened.keys())
            },
            "ties": json.loads(opened.metadata()["ties"]),
        }


def read_hdf5(file: str, folder: str) -> Json:
    """Gives paths as names, with dots. `links` has the first name of each dataset's object."""
    reply: Json = {"tensors": {}, "groups": {}, "links": {}, "compression": {}, "order": []}
    first_names: dict[h5py.Dataset, str] = {}

    def visit(item: h5py.Group | h5py.Dataset, name: str) -> None:
        reply["order"].append(name)
        if isinstance(item, h5py.Dataset):
            reply["tensors"][name] = save(folder, len(reply["tensors"]), item[()])
            reply["links"][name] = first_names.setdefault(item, name)
            reply["compression"][name] = item.compression
            return
        reply["groups"][name] = {
            key: np.asarray(value).tolist() for key, value in item.attrs.items()
        }
        for key, child in item.items():
            visit(child, f"{name}.{key}" if name else key)

    with h5py.File(file, "r") as opened:
        visit(opened, "")
        reply["ties"] = json.loads(opened.attrs["wick_ties"])
    return reply


def counting(dtype: str, shape: list[int]) -> np.ndarray:
    return np.arange(np.prod(shape, dtype=int)).astype(dtype).reshape(shape)


def write_npy(
    file: str, folder: str, dtype: str, shape: list[int], order: str = "C", version: int = 1
) -> Json:
    with open(file, "wb") as stream:
        array = np.asarray(counting(dtype, shape), order=order)
        np.lib.format.write_array(stream, array, version=(version, 0))
    return {}


def write_hdf5(file: str, folder: str, datasets: Json, user_block: int = 0) -> Json:
    with h5py.File(file, "w", userblock_size=user_block) as opened:
        for name, (dtype, shape) in datasets.items():
            compression = "lzf" if name == "lzf" else "gzip" if len(shape) > 2 else None
            opened.create_dataset(name, data=counting(dtype, shape), compression=compression)
    return {}


if __name__ == "__main__":
    serve(describe_onnx, run_onnx, read_safetensors, read_hdf5, write_npy, write_hdf5)
