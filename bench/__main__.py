"""Run benchmarks beside their peers, and print the results as Markdown tables."""

import argparse
import os
from importlib import import_module

import threadpoolctl

import graphlace as gl

from .data import MissingData

AREAS = ("hill", "filters", "reduction", "glasso", "nn", "files", "distributed", "scale", "threads")


def main() -> None:
    benchmarks = {
        f"{area}.{function.__name__}": function
        for area in AREAS
        for function in import_module(f"bench.{area}").BENCHMARKS
    }
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="GRAPHLACE_DATA is the folder of public data sets; see docs/benchmarks.md.",
    )
    parser.add_argument("names", nargs="*", help=f"areas or any of: {', '.join(benchmarks)}")
    names = parser.parse_args().names or AREAS
    if unknown := set(names) - {*AREAS, *benchmarks}:
        parser.error(f"unknown benchmarks: {', '.join(unknown)}")

    gl.show_config()
    kernels = {pool.get("architecture") for pool in threadpoolctl.threadpool_info()} - {None}
    print(f"cores:     {os.cpu_count()}\nBLAS:      {', '.join(kernels)}")
    for name, function in benchmarks.items():
        if name in names or name.split(".")[0] in names:
            print(f"\n## {name}\n\n{function.__doc__}\n", flush=True)
            try:
                function()
            except MissingData as reason:
                print(f"Skipped: {reason}")


if __name__ == "__main__":
    main()
