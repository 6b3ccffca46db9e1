"""Answers the C++ tests: a JSON request and its reply to a line.

Tensors travel as .npy files in the folder that a request names.
"""

import json
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Json = dict[str, Any]


def save(folder: str, index: int, array: np.ndarray) -> str:
    path = Path(folder) / f"{index}.npy"
    np.save(path, array)
    return str(path)


def serve(*commands: Callable[..., Json]) -> None:
    by_name = {command.__name__: command for command in commands}
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = by_name[request.pop("command")](**request)
        except Exception:
            reply = {"error": traceback.format_exc(limit=-2)}
        # JSON has no infinity, which a setting may be.
        print(json.dumps(json.loads(json.dumps(reply), parse_constant=str)), flush=True)
