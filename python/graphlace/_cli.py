"""The `graphlace` command."""

import argparse
import time
from collections.abc import Sequence

import graphlace as gl


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="graphlace", description=gl.__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    demo = commands.add_parser("demo", help="embed a generated network and score the result")
    demo.add_argument("--nodes", type=int, default=5000, help="its size (default: %(default)s)")
    demo.add_argument("--seed", type=int, default=0, help="(default: %(default)s)")
    demo.set_defaults(run=_demo)
    config = commands.add_parser("config", help="show which build runs, and on how many threads")
    config.set_defaults(run=lambda _: gl.show_config())

    arguments = parser.parse_args(argv)
    try:
        arguments.run(arguments)
    except (ValueError, MemoryError, ImportError) as error:
        parser.exit(1, f"graphlace: {error}\n")
    except KeyboardInterrupt:
        return 130
    return 0


def _demo(arguments: argparse.Namespace) -> None:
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
