"""A text or Parquet file as rows of cells in DuckDB. Nothing here knows what a cell means."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, NoReturn, TextIO

import duckdb

from .. import _core
from .paths import is_gzipped, suffix_of

Row = list[str]

_HEAD_LINES, _HEAD_CHARACTERS = 2000, 2**22
_SEPARATE_COLUMNS = 32  # DuckDB plans a query on thousands of columns slowly, so more share a list
_MAX_LINE = 2**23
_BLANK_RUNS = re.compile(r"[ \t]{2,}|\t")


class FileError(ValueError):
    """Its message names the file."""


class TextOptions(NamedTuple):
    sep: str | None = None
    comment: str | None = None
    skip: int = 0
    encoding: str = "utf-8"


@contextmanager
def database() -> Iterator[tuple[Any, Path]]:
    """A connection that fetches nothing and writes only to its scratch folder."""
    with TemporaryDirectory(prefix="graphlace-") as folder:
        config: dict[str, Any] = {
            "threads": _core.thread_limit(),
            "temp_directory": folder,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            try:
                yield connection, Path(folder)
            except duckdb.OutOfMemoryException as error:
                raise MemoryError(str(error).splitlines()[0]) from None
            except (RuntimeError, duckdb.InterruptException) as error:
                if "interrupt" not in str(error).lower():
                    raise
                raise KeyboardInterrupt from None


@contextmanager
def open_sheet(file: Path, options: TextOptions) -> Iterator["Sheet"]:
    with database() as (connection, folder):
        try:
            if suffix_of(file) in (".parquet", ".pq"):
                yield ParquetSheet(file, connection, folder)
            else:
                yield TextSheet(file, connection, folder, options)
        except UnicodeError as error:
            raise FileError(
                f"{file} is not {options.encoding} text ({error}). Save it as UTF-8 CSV, or name "
                "its encoding, as with encoding='cp1252' or encoding='utf-16'."
            ) from None
        except (duckdb.OutOfMemoryException, duckdb.InterruptException):
            raise
        except (duckdb.Error, csv.Error, EOFError, zlib.error, gzip.BadGzipFile) as error:
            reason = str(error).splitlines()[0].replace(str(folder), "")
            raise FileError(f"{file} is damaged, or not a table: {reason}") from None


class Sheet:
    """After `load`, the table `cells` holds the rows that are not empty, in the file's order."""

    head: list[Row]  # the first rows, trimmed
    width: int
    names: Row | None = None  # if the format has them
    caption: Sequence[str] = ()  # the comment right above the first row
    sep = ""

    def __init__(self, file: Path, connection: Any) -> None:
        self.file, self._connection = file, connection

    def load(self, first: int) -> None:
        """Read the rows from `head[first]` on."""

    def run(self, query: str, *values: Any) -> Any:
        return self._connection.execute(query, values)

    def cell(self, column: int) -> str:
        """The SQL for a column's text."""
        return f"c{column}::VARCHAR"

    def cells(self, columns: Sequence[int], kind: str = "VARCHAR") -> str:
        """The SQL for a list of several columns, with NULL for what is not of that kind."""
        return "[" + ", ".join(f"TRY_CAST(c{k} AS {kind})" for k in columns) + "]"

    def fail(self, row: int, cause: str, *, in_head: bool = False) -> NoReturn:
        raise FileError(f"{self.file}, {self._place(row, in_head)}: {cause}")

    def _place(self, row: int, in_head: bool) -> str:
        return f"row {row + 1}"


class ParquetSheet(Sheet):
    def __init__(self, file: Path, connection: Any, folder: Path) -> None:
        super().__init__(file, connection)
        link = folder / "table.parquet"  # DuckDB would take the user's name for a pattern
        link.symlink_to(file.resolve())
        source = "read_parquet(?, hive_partitioning = false)"
        self.names = [row[0] for row in self.run(f"DESCRIBE FROM {source}", str(link)).fetchall()]
        self.width = len(self.names)
        aliases = ", ".join(f"c{k}" for k in range(self.width))
        self.run(f"CREATE TABLE cells AS FROM {source} AS given({aliases})", str(link))
        rows = self.run("SELECT COLUMNS(*)::VARCHAR FROM cells LIMIT 200").fetchall()
        self.head = [[(cell or "").strip() for cell in row] for row in rows]


class TextSheet(Sheet):
    def __init__(self, file: Path, connection: Any, folder: Path, options: TextOptions) -> None:
        super().__init__(file, connection)
        self._options, self._copy, self.width = options, folder / "table.csv", 0
        self._markers = "#%" if options.comment is None else options.comment
        with self._open(options.skip) as text:
            lines = text.readlines(_HEAD_CHARACTERS)[:_HEAD_LINES]
        if any("\0" in line for line in lines):
            raise UnicodeError("it has NUL characters")
        declared = re.fullmatch(r'"?sep=(.)"?\W*', lines[0]) if lines else None  # as Excel reads
        lines = [line for line in lines[bool(declared) :] if line.strip()]
        if not lines:
            raise FileError(f"{file} has no rows.")
        plain = [line for line in lines if line[0] not in self._markers] or lines
        self.sep = options.sep or (declared[1] if declared else self._sniff(plain))
        self._delimiter = self.sep if len(self.sep) == 1 else "\x1f"
        self.width = _usual(map(len, self._split(self._tidy("".join(plain)).split("\n"))))
        self._skipped = options.skip + bool(declared)

        numbered = list(islice(self._records(), len(lines)))
        self._lines, self.head = [number for number, _ in numbered], [row for _, row in numbered]
        if not self.head:
            raise FileError(f"{file} has no rows.")
        above = [line.lstrip(self._markers) for line in lines[: lines.index(plain[0])]]
        self.caption = next(self._split([self._tidy(above[-1])]), []) if above else []

    def load(self, first: int) -> None:
        self._first = first
        self.width = max(
            _usual(map(len, self.head[first:])), *map(len, self.head[max(first - 1, 0) : first]), 1
        )
        with self._copy.open("w", encoding="utf-8") as copy:
            copy.writelines(self._chunks(self._lines[first] - 1))
        names = [f"c{k}" for k in range(self.width)]
        kept = "*" if self.width <= _SEPARATE_COLUMNS else f"[{', '.join(names)}] AS together"
        query = f"""
            CREATE TABLE cells AS SELECT {kept} FROM read_csv(?, columns = ?, delim = ?,
                parallel = ?, auto_detect = false, header = false, quote = '"', escape = '"',
                new_line = '\\n', max_line_size = {_MAX_LINE}, buffer_size = {2 * _MAX_LINE})"""
        arguments = str(self._copy), dict.fromkeys(names, "VARCHAR"), self._delimiter
        try:
            self.run(query, *arguments, True)
            # DuckDB keeps rows of bare separators.
            blank = f"SELECT 1 FROM cells WHERE coalesce({self.cell(0)}, '') < '!' LIMIT 1"
            is_plain = not self.run(blank).fetchall()
        except duckdb.InvalidInputException:
            is_plain = False
        if not is_plain:
            self._even_out(first)
            self.run(query.replace("CREATE", "CREATE OR REPLACE"), *arguments[:2], ",", False)

    def cell(self, column: int) -> str:
        return f"c{column}" if self.width <= _SEPARATE_COLUMNS else f"together[{column + 1}]"

    def cells(self, columns: Sequence[int], kind: str = "VARCHAR") -> str:
        if self.width <= _SEPARATE_COLUMNS:
            return super().cells(columns, kind)
        return f"TRY_CAST(list_select(together, {[k + 1 for k in columns]}) AS {kind}[])"

    def _even_out(self, first: int) -> None:
        """Rewrite the copy without empty rows or cells past the end, and refuse ragged rows."""
        with self._copy.open("w", encoding="utf-8", newline="") as copy:
            writer = csv.writer(copy, lineterminator="\n")
            for number, row in islice(self._records(), first, None):
                if any(row[self.width :]):
                    raise FileError(
                        f"{self.file}, line {number}: it has {len(row)} cells, and the other rows "
                        f"have {self.width}. Quote cells that hold the separator, name that with "
                        "sep=',' or the like, or mark trailing notes with comment='#'."
                    )
                writer.writerow((row + [""] * self.width)[: self.width])

    @contextmanager
    def _open(self, skipped: int) -> Iterator[TextIO]:
        opener: Any = gzip.open if is_gzipped(self.file) else open
        encoding = "utf-8-sig" if self._options.encoding == "utf-8" else self._options.encoding
        with opener(self.file, "rt", encoding=encoding) as text:
            for _ in islice(text, skipped):
                pass
            yield text

    def _chunks(self, skipped: int) -> Iterator[str]:
        """Whole lines, tidied."""
        with self._open(skipped) as text:
            while chunk := text.read(2**18):
                yield self._tidy(chunk + text.readline())

    def _tidy(self, text: str) -> str:
        """With comments emptied, and runs of blanks as one space if that is the separator."""
        for marker in self._markers:
            if marker in text and self._options.comment is None:
                text = re.sub(rf"(?m)^[ \t]*{marker}.*", self._unless_comment, text)
            elif marker in text:
                text = re.sub(rf"(?m)(^|[ \t]){re.escape(marker)}.*", "", text)
        if self.sep == " " and ("\t" in text or "  " in text):
            text = _BLANK_RUNS.sub(" ", text)
        if self.sep == " ":
            text = text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")
        return text if self.sep == self._delimiter else text.replace(self.sep, self._delimiter)

    def _unless_comment(self, line: re.Match[str]) -> str:
        """A full row that starts like #tag may be data."""
        is_row = re.match(r"[#%][^\s#%!]", line[0]) and line[0].count(self.sep) + 1 >= self.width
        return line[0] if is_row else ""

    def _split(self, lines: Any) -> Iterator[Row]:
        return ([cell.strip() for cell in row] for row in self._reader(lines, False) if row)

    def _reader(self, lines: Any, strict: bool) -> Any:
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=strict)

    def _records(self) -> Iterator[tuple[int, Row]]:
        """Each row that is not empty, with the number of its first line."""
        chunks, number = self._chunks(self._skipped), self._skipped + 1
        reader = self._reader(
            (line for chunk in chunks for line in re.findall(".*\n|.+", chunk)), True
        )
        try:
            for row in reader:
                if any(cells := [cell.strip() for cell in row]):
                    yield number, cells
                number = self._skipped + reader.line_num + 1
        except csv.Error as error:
            raise FileError(
                f"{self.file}, line {number}: its quotes do not pair up ({error}). Put a cell that "
                "has a quote in quotes, and double the inner one."
            ) from None

    def _sniff(self, lines: list[str]) -> str:
        """DuckDB's choice. Lines that it leaves whole are split at :: or at blanks."""
        bare = [re.sub(r'"[^"]*"', "x", line).strip(" \n")[:500] for line in lines[:100]]
        rows = bare[len(bare) // 2 :]  # past any title
        # Beside a tab or a semicolon in every row, commas are decimal or part of a name.
        if all(re.search(r"(?<!,)[\t;](?!$)", row) for row in rows):
            bare = [line.replace(",", "") for line in bare]
        self._copy.write_text("\n".join(bare) + "\n", "utf-8")
        found = self.run(
            """SELECT Delimiter FROM sniff_csv(?, all_varchar = true, header = false,
               null_padding = true, comment = '', quote = '', escape = '')""",
            str(self._copy),
        ).fetchall()[0][0]
        if all(re.fullmatch(r"([^\s,]+ +){2,}-?\d+,\d+( +-?\d+(,\d+)?)*", row) for row in rows):
            raise FileError(
                f"{self.file}: {rows[0]!r} splits at commas and at spaces. Choose with sep=',' or "
                "sep=' '."
            )
        if 2 * sum(found in row.rstrip("\t") for row in rows) >= len(rows):
            return found
        return "::" if all("::" in row for row in rows) else " "

    def _place(self, row: int, in_head: bool) -> str:
        if in_head:
            return f"line {self._lines[row]}"
        return f"line {next(islice(self._records(), self._first + row, None))[0]}"


def _usual(values: Any) -> int:
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=0)
