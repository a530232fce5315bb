"""The container: a zip file of a JSON manifest and .npy arrays."""

import json
import zipfile
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._files.paths import PathLike, existing_file, replacing
from .._types import Array
from .records import record_of
from .values import decode, encode

VERSION = 1
_MANIFEST = "graphlace.json"


def save(value: Any, path: PathLike) -> None:
    """Write a graph, a filter or a fitted model to one file, which holds no pickle.

    The file replaces any at the path only once it is whole. A filter from `from_response` with a
    function of your own is saved as its approximation.

    Examples
    --------
    >>> import graphlace as gl
    >>> gl.save(gl.Graph.from_edges([("ada", "bo")]), "friends.graphlace")
    >>> gl.load("friends.graphlace")
    Graph(2 nodes, 1 edges, undirected)
    """
    if record_of(value) is None:
        raise TypeError(
            "save(value, path) takes a graph, a filter or a fitted model, not "
            f"{type(value).__name__}."
        )
    if isinstance(value, BaseEstimator):
        check_is_fitted(value)
    arrays: list[Array] = []
    manifest = json.dumps({"version": VERSION, "value": encode(value, arrays)}, allow_nan=False)
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), manifest)
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: PathLike) -> Any:
    """Read what `save` wrote. It runs no code from the file, and checks every stored index."""
    with existing_file(path).open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = json.loads(archive.read(_MANIFEST))
            version = int(manifest["version"])
        except Exception:
            raise ValueError(f"{path} is not a graphlace file, or was cut short.") from None
        if version > VERSION:
            raise ValueError(
                f"{path} has format version {version}, and this graphlace reads up to {VERSION}. "
                "Upgrade graphlace."
            )
        try:
            value = decode(manifest["value"], lambda number: _read_array(archive, number))
            if version < 1 or record_of(value) is None:
                raise ValueError("it holds no graph, filter or model")
        except (ImportError, MemoryError):
            raise
        except Exception as error:  # whatever a wrong field led to
            raise ValueError(f"{path} is damaged: {error}") from error
    return value


def _read_array(archive: zipfile.ZipFile, number: int) -> Array:
    with archive.open(f"{number}.npy") as member:
        array = np.lib.format.read_array(member)
        if member.read(1):  # reaching the end also tests the checksum
            raise ValueError(f"array {number} is too long")
    return np.require(array, array.dtype.newbyteorder("="), ["C", "A", "W"])
