"""The `graphlace` command's arguments and errors. It imports nothing heavy, so --help is quick."""

import argparse
import os
import re
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import graphlace as gl

# The readers' options, as their errors name them.
_OPTIONS = (
    "header|sep|decimal|comment|ids|skip|encoding|variable|columns|duplicates|id|text|drop|"
    "missing|layout"
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    try:
        with warnings.catch_warnings(action="default", category=UserWarning):
            warnings.showwarning = lambda message, *_, **__: print(
                one_line(message), file=sys.stderr
            )
            getattr(import_module("graphlace._commands"), arguments.command)(arguments)
    except BrokenPipeError:  # the reader, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, TypeError, OSError, MemoryError, ImportError) as error:
        parser.exit(1, one_line(str(error) or type(error).__name__) + "\n")
    except KeyboardInterrupt:
        return 130
    return 0


def one_line(message: object) -> str:
    return "graphlace: " + re.sub(r"\s*[\n\r]\s*", " ", str(message))


def as_flags(message: str, prefix: str = "") -> str:
    """A reader's message with --flags in place of keyword arguments."""
    message = message.replace("header=True", f"--{prefix}header").replace(
        "header=False", f"--no-{prefix}header"
    )
    message = message.replace("id=False", "--id none").replace("directed=True", "--directed")
    return re.sub(
        rf"(?<= )({_OPTIONS})=(')?", lambda m: f"--{prefix}{m[1]}" + " '" * bool(m[2]), message
    )


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="graphlace", description=gl.__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")

    def command(name: str, source: str, summary: str, formats: str) -> Any:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.add_argument(
            "input", metavar=source, help="text (also .gz), .parquet, .mtx, .npy, .npz or .mat"
        )
        sub.add_argument(
            "-o",
            "--output",
            default="-",
            metavar="FILE",
            help=f"{formats} (default: CSV on standard output)",
        )
        sub.add_argument(
            "--plot", metavar="FILE", help="also draw the result, to .png, .svg or .pdf"
        )
        sub.add_argument("--seed", type=int, default=0, help="(default: %(default)s)")
        sub.add_argument("--threads", type=int, help="(default: all)")
        return sub

    vectors = ".csv, .tsv, .parquet, .npy, or word2vec's .txt"
    embed = command("embed", "EDGES", "give each node of a network a vector, by HILL", vectors)
    embed.add_argument("-d", "--dimensions", type=int, default=100, help="(default: %(default)s)")
    embed.add_argument(
        "--attributes", metavar="FILE", help="a row a node, or rows of node, attribute, value"
    )
    embed.add_argument("--directed", action="store_true")
    _add_reading(embed, "EDGES", "", edges=True)
    _add_reading(embed, "the attributes", "attributes-", edges=True, table=True)

    reduce = command("reduce", "TABLE", "place a table's rows in a few dimensions", vectors)
    reduce.add_argument("-d", "--dimensions", type=int, default=2, help="(default: %(default)s)")
    reduce.add_argument("--metric", choices=("euclidean", "cosine"), default="euclidean")
    reduce.add_argument(
        "--standardize", action="store_true", help="give all columns the same spread first"
    )
    _add_reading(reduce, "TABLE", "", table=True)
    for sub in (embed, reduce):
        sub.add_argument(
            "--color",
            metavar="COLUMN",
            help="colour the plot by this column, and keep it out of the fit",
        )

    glasso = command(
        "glasso",
        "TABLE",
        "find the direct dependences among a table's columns",
        ".csv, .tsv, .parquet or .npy",
    )
    choice = glasso.add_mutually_exclusive_group()
    choice.add_argument(
        "--alpha", type=float, help="the penalty on correlations; more gives fewer edges"
    )
    choice.add_argument(
        "--criterion",
        choices=("cv", "ebic"),
        default="cv",
        help="how to choose alpha; ebic keeps fewer edges (default: cv)",
    )
    _add_reading(glasso, "TABLE", "", table=True)

    demo = commands.add_parser("demo", help="embed a generated network and score the result")
    demo.add_argument("--nodes", type=int, default=5000, help="its size (default: %(default)s)")
    demo.add_argument("--seed", type=int, default=0, help="(default: %(default)s)")
    commands.add_parser("config", help="show which build runs, and on how many threads")
    return parser


def _add_reading(
    parser: Any, what: str, prefix: str, edges: bool = False, table: bool = False
) -> None:
    group = parser.add_argument_group(f"reading {what}, where an error asks for it")

    def add(name: str, summary: str | None = None, **options: Any) -> None:
        dest = f"{prefix or 'input-'}{name}"
        group.add_argument(f"--{prefix}{name}", dest=dest, help=summary, **options)

    def names(text: str) -> list[str]:
        return text.split(",")

    add("header", "whether the first row names the columns", action="store_const", const=True)
    group.add_argument(
        f"--no-{prefix}header",
        dest=f"{prefix or 'input-'}header",
        action="store_const",
        const=False,
    )
    add(
        "sep",
        "the separator; \\t is a tab",
        metavar="TEXT",
        type=lambda text: text.replace("\\t", "\t"),
    )
    add("decimal", "the decimal mark", metavar="MARK")
    add("comment", "what starts a comment, or '' for nothing", metavar="MARK")
    add("ids", choices=("text", "integer"))
    add("skip", "lines to pass over at the top", type=int, metavar="N")
    add("encoding", "such as cp1252 (default: UTF-8)", metavar="NAME")
    add("variable", "which matrix of a .mat or .npz file", metavar="NAME")
    if edges:
        add(
            "columns",
            "two of ids and one of values, by name or from 0",
            type=names,
            metavar="A,B[,C]",
        )
        add("duplicates", "how repeated rows combine", choices=("sum", "mean", "max", "min"))
    if table:
        add(
            "id",
            "the column of ids, or none",
            metavar="COLUMN",
            type=lambda text: text != "none" and text,
        )
        add("text", "columns that are not numbers", type=names, metavar="A,B")
        add("drop", "columns to leave out", type=names, metavar="A,B")
        add("missing", "fill gaps with the column's mean", choices=("mean",))
    if edges and table:
        add("layout", choices=("wide", "long"))
