"""The one cache: results kept by what they were made from, so that none is ever out of date.

`cached` keeps a function's results in memory, and `cache_path` names a file for a result that
should outlast the process. Nothing is invalidated: other inputs give another key.
"""

import dataclasses
import hashlib
import pickle
import threading
from collections.abc import Callable
from enum import Enum
from functools import partial, singledispatch
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import cachetools
import numpy as np

from odm.store.workspace import Workspace

MEMORY_BYTES = 256_000_000

Inputs = ParamSpec("Inputs")
Result = TypeVar("Result")


@singledispatch
def identity(value: Any) -> Any:
    """Plain values that are equal for equal inputs. A class can state its own as `cache_key`."""
    if hasattr(value, "cache_key"):
        return identity(value.cache_key)
    if isinstance(value, Enum):
        return value.name
    if dataclasses.is_dataclass(value):
        return [identity(getattr(value, field.name)) for field in dataclasses.fields(value)]
    match value:
        case None | int() | float() | str():
            return value
        case list() | tuple():
            return [identity(item) for item in value]
        case np.generic():
            return value.item()
        case np.ndarray() if value.dtype != object:
            return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        case Path():
            return str(value), (status := value.stat()).st_mtime_ns, status.st_size
    raise TypeError(f"{type(value).__name__} cannot key a cache")


def key_of(*inputs: Any) -> str:
    return hashlib.sha256(repr(identity(inputs)).encode()).hexdigest()[:32]


def cache_path(workspace: Workspace, kind: str, *inputs: Any) -> Path:
    return workspace.cache / kind / key_of(*inputs)


def _size(result: Any) -> int:
    arrays: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(result, protocol=5, buffer_callback=arrays.append)
    return 500 + len(rest) + sum(memoryview(array).nbytes for array in arrays)


_MEMORY: cachetools.LRUCache[str, Any] = cachetools.LRUCache(MEMORY_BYTES, _size)
_TURNS = threading.Condition()


def cached(function: Callable[Inputs, Result]) -> Callable[Inputs, Result]:
    """Of a function of positional arguments. Callers share a result, and must not change it.

    The least recently used results make room. Threads that ask at once wait for one computation.
    """
    key = partial(key_of, function.__module__, function.__qualname__)
    return cachetools.cached(_MEMORY, key, condition=_TURNS)(function)
