"""The public readers."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._attributes import SparseFrame
from .._checks import check_choice, check_integer, check_sparse, dense_of, to_scipy
from .._edge_lists import RepeatedEdge, edge_matrix
from .._graph import Graph
from .._types import Array
from . import matrices
from .meaning import Cells, Meaning, is_numeric, role_of
from .paths import PathLike, existing_file, suffix_of
from .sheets import FileError, TextOptions, open_sheet


class Ratings(NamedTuple):
    pairs: Array
    ratings: Array


def read_edges(
    path: PathLike,
    directed: bool = False,
    *,
    columns: Sequence[Any] | None = None,
    duplicates: str = "error",
    variable: str | None = None,
    **options: Any,
) -> Graph:
    """Read a graph from an edge list or from a file that holds its adjacency matrix.

    Parameters
    ----------
    path : path
        One local file: text with any common separator, gzipped or not, or .parquet, .mtx, .npy,
        .npz or .mat.
    directed : bool
    columns : sequence, optional
        The source, the target and, if wanted, the weight, by name or by position from 0. By
        default they are found by their names, or else are the first three.
    duplicates : {"error", "sum", "mean", "max", "min"}
        As in `Graph.from_edges`.
    variable : str, optional
        Which matrix of a .npz or .mat file.
    **options
        For what a text file leaves ambiguous; an error names the one that it needs. `header` (True
        or False), `sep`, `decimal` ("." or ","), `comment` (its first character, or "" for none),
        `ids` ("text" or "integer"), `skip` (lines at the top) and `encoding`.

    Examples
    --------
    >>> import pathlib
    >>> import graphlace as gl
    >>> _ = pathlib.Path("edges.csv").write_text("From;To;Weight\\n007;7;1,5\\n7;NA;2\\n")
    >>> graph = gl.read_edges("edges.csv")
    >>> graph.nodes.tolist(), graph.weights.tolist()
    (['007', '7', 'NA'], [1.5, 2.0])
    """
    file = existing_file(path)
    if suffix_of(file) in matrices.SUFFIXES:
        _refuse_options(file, columns=columns, **options)
        return _graph_of_matrix(file, variable, directed, duplicates)
    with _cells(file, ("source", "target"), variable, options) as cells:
        chosen = cells.triple(("source", "target", "weight"), columns)
        cells.drop_total(chosen[2:])
        ids, ends = cells.ids(chosen[:2])
        remedy = "leave the weights out with columns="
        weights = cells.numbers(chosen[2:], remedy)[:, 0] if chosen[2:] else None
        with _naming_repeats(cells):
            return Graph._from_numbered(ends, weights, ids, directed, duplicates, inferred=True)


def read_ratings(
    path: PathLike, *, columns: Sequence[Any] | None = None, **options: Any
) -> Ratings:
    """Read (user, item, rating) rows, as in MovieLens's u.data, ratings.dat and ratings.csv.

    `columns` and the options are as in `read_edges`. The result is ``(pairs, ratings)``, which is
    what a recommender's `fit` takes.
    """
    with _cells(existing_file(path), ("user", "item"), None, options) as cells:
        chosen = cells.triple(("user", "item", "rating"), columns)
        if len(chosen) < 3:
            cells.sheet.fail(0, "no column is a rating. Give the user, item, rating with columns=.")
        cells.drop_total(chosen[2:])
        sides = [ids[numbers] for ids, numbers in (cells.ids([column]) for column in chosen[:2])]
        return Ratings(np.hstack(sides), cells.numbers(chosen[2:], "remove the row")[:, 0])


def read_table(
    path: PathLike,
    *,
    id: Any = None,
    text: Sequence[Any] = (),
    drop: Sequence[Any] = (),
    missing: str = "error",
    variable: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Read a table with a row for each point or sample.

    Parameters
    ----------
    path : path
        As in `read_edges`.
    id : name, position or False, optional
        The column that becomes the index. By default it has a name such as "id", or is the first
        column and holds distinct text. False numbers the rows from 0.
    text : sequence
        Columns to keep as text. The others are numbers if most of their cells are.
    drop : sequence
        Columns to leave out.
    missing : {"error", "nan", "mean"}
        What an empty cell or an NA among numbers becomes.
    variable, **options
        As in `read_edges`.
    """
    file = existing_file(path)
    if suffix_of(file) in matrices.SUFFIXES:
        _refuse_options(file, id=id, text=text or None, drop=drop or None, **options)
        matrix = matrices.read_matrix(file, variable, "x data features attributes attr")
        return pd.DataFrame(dense_of(matrix, str(file)) if sp.issparse(matrix) else matrix)
    with _cells(file, ("id",), variable, options) as cells:
        key = role_of(cells.names or [], "id") if id is None else None
        if id is None and key is None and not is_numeric(cells.body, 0):
            key = 0
        elif id is not None and id is not False:
            key = cells.column(id)
        return _frame(cells, key, id is not None, text, drop, missing)


def read_attributes(
    path: PathLike,
    *,
    layout: str = "auto",
    id: Any = None,
    text: Sequence[Any] = (),
    drop: Sequence[Any] = (),
    missing: str = "error",
    columns: Sequence[Any] | None = None,
    duplicates: str = "error",
    variable: str | None = None,
    **options: Any,
) -> Any:
    """Read nodes' attributes, in a form that `HILL` and `NodeClassifier` take.

    Parameters
    ----------
    path : path
        As in `read_edges`.
    layout : {"auto", "wide", "long"}
        A wide file has a row for each node, and gives a DataFrame. A long one has rows of (node,
        attribute, value), where the value may be left out for 1, and gives a `SparseFrame`. A file
        of matrices gives the matrix, whose rows are the nodes 0 to n - 1.
    id, text, drop, missing
        For a wide file, as in `read_table`, but the ids are by default in the first column.
    columns, duplicates
        For a long file, as in `read_edges`.
    variable, **options
        As in `read_edges`.
    """
    file = existing_file(path)
    check_choice(layout, "layout", ("auto", "wide", "long"))
    if suffix_of(file) in matrices.SUFFIXES:
        _refuse_options(
            file, id=id, text=text or None, drop=drop or None, columns=columns, **options
        )
        usual = "attributes attr x features node_features feat"
        return matrices.read_matrix(file, variable, usual, lambda m: m.shape[0] != m.shape[1])
    with _cells(file, ("id",), variable, options) as cells:
        if layout == "long" or (layout == "auto" and (columns or _is_long(cells))):
            return _long_attributes(cells, columns, duplicates)
        key = (role_of(cells.names or [], "id") or 0) if id is None else cells.column(id)
        return _frame(cells, key, True, text, drop, missing)


@contextmanager
def _cells(
    file: Path, keys: Sequence[str], variable: str | None, options: dict[str, Any]
) -> Iterator[Cells]:
    _refuse_options(file, variable=variable)
    if unknown := options.keys() - {*TextOptions._fields, *Meaning._fields}:
        raise TypeError(f"There is no option {min(unknown)!r}.")
    given = {name: value for name, value in options.items() if value is not None}
    text = TextOptions(**{k: v for k, v in given.items() if k in TextOptions._fields})
    meaning = Meaning(**{k: v for k, v in given.items() if k in Meaning._fields})
    check_integer(text.skip, "skip", 0)
    check_choice(given.get("decimal", "."), "decimal", (".", ","))
    check_choice(given.get("ids", "text"), "ids", ("text", "integer"))
    if not isinstance(given.get("header", True), bool):
        raise TypeError("header must be True or False. To pass over lines above it, use skip=.")
    if text.sep is not None and (not text.sep or set(text.sep) & set('"\r\n')):
        raise ValueError(f"sep must be text without quotes or line ends, not {text.sep!r}.")
    try:
        codecs.lookup(text.encoding)
    except LookupError as error:
        raise ValueError(f"{error}. Use a name such as encoding='cp1252'.") from None
    with open_sheet(file, text) as sheet:
        yield Cells(sheet, keys, meaning)


@contextmanager
def _naming_repeats(cells: Cells) -> Iterator[None]:
    try:
        yield
    except RepeatedEdge as error:
        cells.sheet.fail(error.row, str(error))


def _refuse_options(file: Path, **options: Any) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise FileError(f"{given[0]}= does not apply to {file}.")


def _graph_of_matrix(file: Path, variable: str | None, directed: bool, duplicates: str) -> Graph:
    usual = "network adjacency adj a w edges edge_index"
    matrix = matrices.read_matrix(file, variable, usual, lambda m: m.shape[0] == m.shape[1])
    n, width = matrix.shape
    if n != width and 2 in (n, width) and matrix.dtype.kind in "iu":
        return Graph.from_edges(
            matrix if width == 2 else matrix.T, None, None, directed, duplicates
        )
    if n != width:
        raise FileError(f"{file} holds a {n}×{width} matrix, not an adjacency or pairs of ids.")
    entries = to_scipy(check_sparse(matrix, str(file))).tocoo()
    ends = np.column_stack(entries.coords)
    try:
        return Graph._from_numbered(ends, entries.data, np.arange(n), directed, duplicates, False)
    except RepeatedEdge as error:
        raise FileError(
            f"{file} is not symmetric. {error} Or read it with directed=True."
        ) from None


def _is_long(cells: Cells) -> bool:
    rows, names = cells.body, cells.names
    if names:
        named = [role_of(names, role) is not None for role in ("attribute", "value")]
        return named[0] and (named[1] or sum(map(bool, names)) == 2)
    repeats = 1 - len({row[0] for row in rows}) / len(rows)
    return (
        cells.sheet.width in (2, 3)
        and repeats >= 0.2
        and not any("." in row[-2] for row in rows if len(row) == 3)
    )


def _long_attributes(cells: Cells, columns: Sequence[Any] | None, duplicates: str) -> SparseFrame:
    chosen = cells.triple(("id", "attribute", "value"), columns)
    cells.drop_total(chosen[2:])
    (ids, rows), (names, places) = (cells.ids([column]) for column in chosen[:2])
    values = cells.numbers(chosen[2:], "remove the row")[:, 0] if chosen[2:] else None
    labels = np.concatenate([ids, names], dtype=object)
    with _naming_repeats(cells):
        ends = np.hstack([rows, places + len(ids)])
        both = to_scipy(edge_matrix(ends, values, len(labels), True, duplicates, labels.item))
    return SparseFrame(both[: len(ids), len(ids) :], ids, names)


def _frame(
    cells: Cells, key: int | None, needs_ids: bool, text: Any, drop: Any, missing: str
) -> pd.DataFrame:
    check_choice(missing, "missing", ("error", "nan", "mean"))
    as_text, dropped = (
        {cells.column(c) for c in ([v] if isinstance(v, str) else v)} for v in (text, drop)
    )
    kept = [k for k in cells.filled() if k not in dropped]
    numeric = [k for k in kept if k != key and k not in as_text and cells.holds_numbers(k)]
    cells.drop_total(numeric)

    index = None
    if key is not None and key not in dropped:
        is_named = needs_ids or role_of(cells.names or [], "id") == key
        if is_named or cells.is_distinct(key):
            ids, rows = cells.ids([key])
            if len(ids) < len(rows):
                row = int(pd.Series(rows[:, 0]).duplicated().argmax())
                remedy = "layout='long'" if needs_ids else "id=False"
                cells.sheet.fail(
                    row,
                    f"the id {ids.item(rows[row, 0])!r} is repeated. Name the column of ids with "
                    f"id=, or use {remedy}.",
                )
            index = pd.Index(ids[rows[:, 0]], name=(cells.names and cells.names[key]) or None)
            kept.remove(key)
    if not kept:
        cells.sheet.fail(0, "there are ids and no values. If the cells did not split, use sep=.")

    names = {k: (cells.names and cells.names[k]) or k for k in kept}
    if len(set(names.values())) < len(kept):
        twice = pd.Index(names.values())[pd.Index(names.values()).duplicated()][0]
        raise FileError(f"{cells.sheet.file} has several columns named {twice!r}. Rename them.")
    parts = []
    if numeric:
        remedy = "use missing='mean' for gaps, text= for words, or drop= for the column"
        values = pd.DataFrame(cells.numbers(numeric, remedy, missing != "error"), columns=numeric)
        parts.append(values.fillna(values.mean()) if missing == "mean" else values)
    for column in sorted(set(kept) - set(numeric)):
        words, places = cells.texts([column])
        parts.append(pd.DataFrame({column: np.array(words, object)[places]}))
    frame = pd.concat(parts, axis=1)[kept].set_axis(list(names.values()), axis=1)
    return frame if index is None else frame.set_axis(index)
