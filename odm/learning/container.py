"""The checkpoint's file: safetensors, with a version, a JSON description and a checksum."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from odm.errors import Refusal
from odm.files import write_atomically

VERSIONS = ("1", "2")  # the last is written
LARGEST_MB = 200

Tensors = Mapping[str, NDArray[Any]]


def write(path: Path, description: Mapping[str, Any], tensors: Tensors) -> None:
    """Write the whole file or, if interrupted, leave what was there."""
    text = json.dumps(description, allow_nan=False, sort_keys=True)
    tensors = {name: np.array(array, order="C") for name, array in tensors.items()}
    metadata = {"odm": VERSIONS[-1], "description": text, "sha256": _checksum(text, tensors)}
    write_atomically(path, safetensors.numpy.save(tensors, metadata))


@contextmanager
def opened(path: Path) -> Iterator[tuple[dict[str, Any], dict[str, NDArray[Any]]]]:
    """The description, with the file's `format`, and the tensors.

    Whatever the caller finds wrong with them is a refusal.
    """
    if not path.is_file():
        raise Refusal(f"There is no checkpoint file {path.name}.")
    if path.stat().st_size > LARGEST_MB * 1e6:
        raise Refusal(f"{path.name} is larger than the {LARGEST_MB} MB that a checkpoint may be.")
    try:
        yield _read(path)
    except (safetensors.SafetensorError, OSError) as error:
        raise _damaged(path, "it is not a whole safetensors file") from error
    except (LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise _damaged(path, "a part of it is missing or of the wrong kind") from error
    except ValueError as error:
        raise _damaged(path, str(error)) from error


def _read(path: Path) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    with safetensors.safe_open(path, framework="numpy") as file:
        metadata = file.metadata() or {}
        if "odm" not in metadata:
            raise Refusal(f"{path.name} is a safetensors file, but not an ODM checkpoint.")
        if metadata["odm"] not in VERSIONS:
            raise Refusal(
                f"{path.name} is in checkpoint format {metadata['odm'][:20]}, and this version of "
                f"ODM reads up to format {VERSIONS[-1]}. Use the version that wrote it, or train "
                "it again."
            )
        names = file.keys()
        tensors = {name: file.get_tensor(name) for name in names}
    if metadata["sha256"] != _checksum(metadata["description"], tensors):
        raise ValueError("its content does not match its checksum")
    if not all(a.dtype.kind in "fi" and np.isfinite(a).all() for a in tensors.values()):
        raise ValueError("it holds values that are not finite numbers")
    description = json.loads(metadata["description"])
    json.dumps(description, allow_nan=False)  # Python reads NaN and 1e999, but will not write them
    return description | {"format": metadata["odm"]}, tensors


def _checksum(text: str, tensors: Tensors) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(tensors.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _damaged(path: Path, reason: str) -> Refusal:
    return Refusal(
        f"{path.name} is damaged, or is not an ODM checkpoint: {reason}. Export or copy it again."
    )
