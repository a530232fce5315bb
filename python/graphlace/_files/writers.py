"""Results as files that keep the user's ids."""

import gzip
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from .._checks import check_dense, dense_of
from .._graph import as_graph
from .._ids import unique_ids
from .._types import Array
from .meaning import as_spreadsheet_text
from .paths import PathLike, is_gzipped, replacing, suffix_of
from .sheets import database

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_WORD2VEC = (".txt", ".vec", ".emb", ".w2v")
EDGE_FORMATS = (*_SEPARATORS, ".parquet", ".npy")
EMBEDDING_FORMATS = (*EDGE_FORMATS, *_WORD2VEC)
STDOUT = "-"
_PART_CELLS = 2**21


def write_embedding(path: PathLike, embedding: Any, nodes: Any = None) -> None:
    """Write a vector for each id, in the format that the suffix names.

    Parameters
    ----------
    path : path
        .csv or .tsv, .parquet, or word2vec's text as .txt, .vec, .emb or .w2v; text may add .gz.
        With .npy, the ids go to a .ids.csv file beside it. "-" writes CSV to standard output.
    embedding : (n, d) array
    nodes : sequence, optional
        By default a DataFrame's index, or 0 to n - 1.
    """
    vectors = check_dense(embedding, "embedding")
    ids = unique_ids(
        getattr(embedding, "axes", [range(len(vectors))])[0] if nodes is None else nodes, "nodes"
    )
    if len(ids) != len(vectors):
        raise ValueError(f"There are {len(ids)} nodes, but {len(vectors)} vectors.")
    suffix = check_output(path, EMBEDDING_FORMATS, ids)
    if suffix == ".npy":
        return _write_array(path, vectors, ids)
    frame = pd.DataFrame(vectors, columns=[f"x{k}" for k in range(vectors.shape[1])], copy=False)
    frame.insert(0, "id", _as_cells(ids, suffix))
    with _target(path) as target:
        _write_frame(frame, suffix, target)


def write_edges(path: PathLike, graph: Any) -> None:
    """Write a graph as rows of source, target and weight, which leave out nodes with no edge.

    The path is .csv, .tsv, .parquet or "-", as in `write_embedding`; .npy gets the dense adjacency.
    """
    graph = as_graph(graph)
    suffix = check_output(path, EDGE_FORMATS, graph.nodes)
    if suffix == ".npy":
        return _write_array(path, dense_of(graph.adjacency, "The adjacency"), graph.nodes)
    sources, targets = _as_cells(graph.nodes, suffix)[graph.edges.T]
    frame = pd.DataFrame({"source": sources, "target": targets, "weight": graph.weights})
    with _target(path) as target:
        _write_frame(frame, suffix, target)


def check_output(path: PathLike, formats: tuple[str, ...], ids: Any = ()) -> str:
    """The format's suffix, if it can hold these ids."""
    suffix = ".csv" if path == STDOUT else suffix_of(path)
    if suffix not in formats or (is_gzipped(path) and suffix in (".npy", ".parquet")):
        raise ValueError(f"The name of {path} must end in one of {', '.join(formats)}.")
    for text in map(str, ids) if suffix in _WORD2VEC else ():
        if not text or re.search(r"\s", text):
            raise ValueError(
                f"word2vec's format cannot hold the id {text!r}. Use .csv or .parquet."
            )
    return suffix


def ids_beside(path: PathLike) -> Path:
    return Path(path).with_suffix(".ids.csv")


def _as_cells(ids: Array, suffix: str) -> Array:
    if ids.dtype != object:
        return ids
    texts = list(map(str, ids))
    if len(set(texts)) < len(texts):
        raise ValueError("Some ids, such as 7 and '7', would be the same text. Rename them.")
    return np.array(
        list(map(as_spreadsheet_text, texts)) if suffix in _SEPARATORS else texts, object
    )


@contextmanager
def _target(path: PathLike) -> Iterator[Any]:
    with ExitStack() as stack:
        if path == STDOUT:
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
            return
        file = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
        yield stack.enter_context(gzip.GzipFile("", "wb", 6, file, 0)) if is_gzipped(path) else file


def _write_array(path: PathLike, array: Array, ids: Array) -> None:
    with _target(path) as target, _target(ids_beside(path)) as beside:
        np.save(target, array)
        target.flush()  # a full disk must fail here, before either file is replaced
        _write_frame(pd.DataFrame({"id": _as_cells(ids, ".csv")}), ".csv", beside)


def _write_frame(frame: pd.DataFrame, suffix: str, target: Any) -> None:
    if suffix in _SEPARATORS:
        # Quoted, since a spreadsheet may also split at a ; and run what follows.
        texts = [name for name, kind in frame.dtypes.items() if kind.kind not in "if"]
        quoting = f", FORCE_QUOTE ({', '.join(texts)})" if texts else ""
        options = f"FORMAT csv, DELIMITER '{_SEPARATORS[suffix]}'{quoting}"
    elif suffix in _WORD2VEC:
        target.write(f"{len(frame)} {frame.shape[1] - 1}\n".encode())
        options = "FORMAT csv, DELIMITER ' ', QUOTE '', ESCAPE ''"
    else:
        options = "FORMAT parquet"
    # Text goes in parts, which keeps memory low and answers Ctrl-C.
    step = max(1, len(frame)) if suffix == ".parquet" else max(500, _PART_CELLS // frame.shape[1])
    with database() as (connection, folder):
        for first in range(0, max(1, len(frame)), step):
            connection.register("result", frame[first : first + step])
            header = (
                "" if suffix == ".parquet" else f", HEADER {not first and suffix in _SEPARATORS}"
            )
            try:
                connection.execute(f"COPY result TO ? ({options}{header})", [str(folder / "part")])
            except duckdb.IOException as error:
                raise OSError(str(error)) from None
            with (folder / "part").open("rb") as written:
                shutil.copyfileobj(written, target)
