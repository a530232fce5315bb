"""What each subcommand does."""

import sys
import time
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import graphlace as gl

from ._cli import as_flags
from ._files import writers
from ._files.paths import replacing, writable_file
from ._files.sheets import FileError
from ._runtime import using_threads


def embed(arguments: Namespace) -> None:
    with _running(arguments, writers.EMBEDDING_FORMATS) as options:
        graph = _read(gl.read_edges, arguments, "input", directed=arguments.directed)
        attributes = labels = None
        if arguments.attributes:
            attributes = _read(gl.read_attributes, arguments, "attributes")
        if arguments.color:
            attributes, labels = _without(attributes, arguments.color)
            attributes = attributes if attributes.shape[1] else None
        writers.check_output(arguments.output, writers.EMBEDDING_FORMATS, graph.nodes)
        model = gl.HILL(arguments.dimensions, **options).fit(graph, attributes=attributes)
        gl.write_embedding(arguments.output, model.embedding_, model.nodes_)
        labels = None if labels is None else labels.reindex(model.nodes_)
        _draw(arguments, "embedding", model.embedding_, labels)


def reduce(arguments: Namespace) -> None:
    with _running(arguments, writers.EMBEDDING_FORMATS) as options:
        table, labels = _read(gl.read_table, arguments, "input"), None
        if arguments.color:
            table, labels = _without(table, arguments.color)
        numbers, words = _numbers(table, arguments.input)
        if labels is None and words.shape[1]:
            labels = words[words.nunique().idxmin()]
        if arguments.standardize:
            numbers = (numbers - numbers.mean()) / numbers.std(ddof=0).replace(0, 1)
        writers.check_output(arguments.output, writers.EMBEDDING_FORMATS, table.index)
        model = gl.GraphReducer(arguments.dimensions, metric=arguments.metric, **options)
        positions = model.fit_transform(numbers.to_numpy())
        gl.write_embedding(arguments.output, positions, table.index)
        _draw(arguments, "embedding", positions, labels)


def glasso(arguments: Namespace) -> None:
    with _running(arguments, writers.EDGE_FORMATS) as options:
        numbers, _ = _numbers(_read(gl.read_table, arguments, "input"), arguments.input)
        numbers = numbers.rename(columns=str)
        model: Any = gl.GraphicalLasso(arguments.alpha, standardize=True)
        if arguments.alpha is None:
            model = gl.GraphicalLassoCV(
                standardize=True, criterion=arguments.criterion, verbose=options["verbose"]
            )
        gl.write_edges(arguments.output, model.fit(numbers).graph_)
        _draw(arguments, "precision", model)


def demo(arguments: Namespace) -> None:
    graph, attributes, labels = gl.datasets.make_attributed_network(
        arguments.nodes, random_state=arguments.seed
    )
    no_links = gl.Graph.from_edges([], nodes=graph.nodes)
    gl.show_config()
    print(
        f"\nA generated network of {graph.n_nodes:,} nodes, {graph.n_edges:,} edges, "
        f"{attributes.shape[1]:,} attributes and {labels.max() + 1} classes.\n"
    )
    print(f"{'HILL, 100 dimensions':<24}{'seconds':>8}{'accuracy':>10}")
    for name, links, side in (
        ("links and attributes", graph, attributes),
        ("attributes alone", no_links, attributes),
        ("links alone", graph, None),
    ):
        model = gl.HILL(100, random_state=arguments.seed)
        began = time.perf_counter()
        embedding = model.fit_transform(links, attributes=side)
        seconds = time.perf_counter() - began
        accuracy = gl.metrics.node_classification(embedding, labels).micro_f1
        print(f"{name:<24}{seconds:>8.3f}{accuracy:>10.3f}", flush=True)


def config(arguments: Namespace) -> None:
    gl.show_config()


@contextmanager
def _running(arguments: Namespace, formats: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """Refuse outputs that cannot be written before any work, and yield the models' options."""
    written = [arguments.plot] if arguments.plot else []
    if writers.check_output(arguments.output, formats) == ".npy":
        written.append(writers.ids_beside(arguments.output))
    if arguments.output != writers.STDOUT:
        written.append(arguments.output)
    inputs = [
        Path(path) for path in (arguments.input, getattr(arguments, "attributes", None)) if path
    ]
    for file in map(writable_file, written):
        if file.exists() and any(path.exists() and file.samefile(path) for path in inputs):
            raise ValueError(f"{file} is an input. Write the result to another file.")
    if arguments.plot:
        _ = gl.plot  # its error names the extra
        if Path(arguments.plot).suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
            raise ValueError(f"The name of {arguments.plot} must end in .png, .svg, .pdf or .jpg.")
    if arguments.threads is not None and arguments.threads < 1:
        raise ValueError(f"--threads must be at least 1, not {arguments.threads}.")
    with using_threads(arguments.threads):
        yield {"random_state": arguments.seed, "verbose": sys.stderr.isatty()}


def _read(reader: Callable[..., Any], arguments: Namespace, source: str, **options: Any) -> Any:
    for name, value in vars(arguments).items():
        if name.startswith(f"{source}-") and value is not None:
            options[name.removeprefix(f"{source}-")] = value
    try:
        return reader(getattr(arguments, source), **options)
    except ValueError as error:
        raise FileError(as_flags(str(error), "" if source == "input" else f"{source}-")) from None


def _without(table: Any, wanted: str) -> tuple[Any, Any]:
    """The table without a column, and that column."""
    names = {str(name).lower(): name for name in (table.columns if hasattr(table, "iloc") else ())}
    if wanted.lower() not in names:
        raise ValueError(
            f"--color needs a column of a wide table, and {wanted!r} is not one of "
            f"{list(names)[:12]}."
        )
    return table.drop(columns=names[wanted.lower()]), table[names[wanted.lower()]]


def _numbers(table: Any, path: str) -> tuple[Any, Any]:
    """The columns of numbers, and the others."""
    numbers = table.select_dtypes(["number", "bool"])
    words = table.drop(columns=numbers.columns)
    if not numbers.shape[1]:
        raise ValueError(f"{path} has no column of numbers.")
    if words.shape[1]:
        warnings.warn(
            f"The text in {list(words.columns)[:12]} is left out of the fit.", stacklevel=1
        )
    return numbers, words


def _draw(arguments: Namespace, picture: str, *shown: Any) -> None:
    if not arguments.plot:
        return
    from matplotlib.figure import Figure

    figure = Figure((8, 6), layout="constrained")
    getattr(gl.plot, picture)(*shown, ax=figure.subplots(), random_state=arguments.seed)
    with replacing(arguments.plot) as draft:
        figure.savefig(draft, format=Path(arguments.plot).suffix[1:].lower(), dpi=150)
