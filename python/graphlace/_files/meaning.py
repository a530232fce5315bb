"""What a sheet's cells mean: which row is the header, which column is which, ids and numbers."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from itertools import filterfalse, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._ids import as_ids, number_ids
from .._types import Array
from .sheets import FileError, Row, Sheet

# Names are compared in lower case, without punctuation or a final "id". Earlier ones win.
_NAMES = {
    "source": "source src from fromnode sourcenode start startnode origin sender cause parent "
    "citing follower node1 nodea id1 vertex1",
    "target": "target dst tgt to tonode targetnode end endnode dest destination receiver recipient "
    "effect child cited followee node2 nodeb id2 vertex2",
    "weight": "weight weights edgeweight w value strength score combinedscore count rating "
    "similarity correlation frequency",
    "user": "user username customer reviewer member",
    "item": "item movie product book joke song track isbn asin business",
    "rating": "rating ratings stars score value",
    "id": "id node vertex indexlevel0 unnamed0 index name nodename sample",
    "attribute": "attribute attr feature word term token tag key variable",
    "value": "value count weight tfidf frequency",
}
_MISSING = ("", "na", "n/a", "nan", "null", "none", "#n/a", "<na>", "?")
_GRAMMARS = {
    point: rf"[+-]?(([1-9]\d{{0,2}}([{group} ]\d{{3}})+|\d+)([{point}]\d*)?|[{point}]\d+)"
    r"([eE][+-]?\d+)?"
    for point, group in (".,", ",.")
}
_NUMBER_LIKE = re.compile(
    rf"[^\w\s]{{0,2}} ?({_GRAMMARS['.']}|{_GRAMMARS[',']}|[+-]?inf(inity)?) ?[^\w\s]?", re.I
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SETTLE = "Choose with header=True or header=False."
_TOP_ROWS = 30  # in which a header is looked for


class Meaning(NamedTuple):
    header: bool | None = None
    decimal: str | None = None
    ids: str | None = None
    comment: str | None = None


def as_spreadsheet_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running it. The readers remove it."""
    return f"'{text}" if _FORMULA.match(text) else text


def cleaned(cell: str | None, is_escaped: bool = True) -> str:
    text = unicodedata.normalize("NFC", (cell or "").strip())
    return text[1:] if is_escaped and text.startswith("'") and _FORMULA.match(text) else text


def role_of(names: Sequence[str], role: str) -> int | None:
    keys = [re.sub(r"(?<=...)id$", "", re.sub(r"[\W_]", "", name.lower())) for name in names]
    found = next((keys.index(key) for key in _NAMES[role].split() if key in keys), None)
    if (
        found is None
        and role == "id"
        and names
        and re.search(r"^$|[\W_][iI][dD]$|[a-z]I[dD]$", names[0])
    ):
        return 0
    return found


def looks_like_number(cell: str) -> bool:
    """Also with a currency or a percent sign, which is then an error and not a category."""
    return bool(_NUMBER_LIKE.fullmatch(re.sub(r"\s", " ", cell)))


def is_text(cell: str) -> bool:
    return cell.lower() not in _MISSING and not looks_like_number(cell)


def is_numeric(rows: Sequence[Row], column: int) -> bool:
    """Whether at least half of the column's values are numbers."""
    sample = rows[: max(20, 20_000 // len(rows[0]))] if rows else ()
    cells = [
        row[column] for row in sample if column < len(row) and row[column].lower() not in _MISSING
    ]
    return bool(cells) and 2 * sum(map(looks_like_number, cells)) >= len(cells)


class Cells:
    """A sheet, split into its header and its data.

    `keys` are the roles of the columns that hold ids: two in a list of pairs, one in a table.
    """

    def __init__(self, sheet: Sheet, keys: Sequence[str], options: Meaning) -> None:
        self.sheet, self._keys, self._options = sheet, keys, options
        self._is_doubtful = False  # the first row may be a header, unless its ids turn up again
        first, self.names = (0, sheet.names) if sheet.names else self._find_header()
        self._above, self.body = sheet.head[:first], sheet.head[first:]
        if not self.body:
            raise FileError(f"{sheet.file} has a header and no data.")
        sheet.load(first)
        if self.names is not None:
            self.names = [cleaned(name) for name in self.names] + [""] * (
                sheet.width - len(self.names)
            )

    def column(self, wanted: Any) -> int:
        """The position of a column that the user gave by name, in any case, or from 0."""
        names = self.names or []
        for spelled, key in ((names, wanted), ([n.lower() for n in names], str(wanted).lower())):
            if isinstance(wanted, str) and key in spelled:
                return spelled.index(key)
        if str(wanted).isdecimal() and int(wanted) < self.sheet.width:
            return int(wanted)
        known = names[:12] or f"numbered 0 to {self.sheet.width - 1}"
        raise FileError(f"{self.sheet.file} has no column {wanted!r}. Its columns are {known}.")

    def label(self, column: int) -> str:
        return (
            f"column {self.names[column]!r}"
            if self.names and self.names[column]
            else f"column {column}"
        )

    def filled(self) -> list[int]:
        """The columns that have a value in some row."""

        def has_any(k: int) -> bool:
            query = f"SELECT 1 FROM cells WHERE trim({self.sheet.cell(k)}) != '' LIMIT 1"
            return any(row[k : k + 1] > [""] for row in self.body) or bool(
                self.sheet.run(query).fetchall()
            )

        return list(filter(has_any, range(self.sheet.width)))

    def holds_numbers(self, column: int) -> bool:
        """By its first rows or, where those are all missing, by its first values."""
        if any(row[column].lower() not in _MISSING for row in self.body[:20] if column < len(row)):
            return is_numeric(self.body, column)
        cell = f"trim({self.sheet.cell(column)})"
        query = f"SELECT {cell} FROM cells WHERE NOT list_contains(?, lower({cell})) LIMIT 50"
        return is_numeric(self.sheet.run(query, list(_MISSING)).fetchall(), 0)

    def is_distinct(self, column: int) -> bool:
        query = f"SELECT count(DISTINCT {self.sheet.cell(column)}) = count(*) FROM cells"
        return bool(self._fetch(query)[0])

    def triple(self, roles: Sequence[str], given: Sequence[Any] | None) -> list[int]:
        """The columns of two ids and, if there is one, of a number."""
        if given is not None:
            if isinstance(given, str) or len(given) not in (2, 3):
                raise ValueError(f"columns must give the {', the '.join(roles)}, not {given!r}.")
            return [self.column(wanted) for wanted in given]
        names, remedy = self.names or [], f"Give the {', '.join(roles)} with columns=."
        found = [role_of(names, role) for role in roles]
        for column in found:
            if column is not None and [n.lower() for n in names].count(names[column].lower()) > 1:
                self.sheet.fail(0, f"several columns are named {names[column]!r}. {remedy}")
        rest = [k for k in self.filled() if k not in found]
        if None in found[:2]:
            if len(rest) > 2 and names and names[0].lower() in ("", "id", "index"):
                rest = rest[1:]
            wanting = found[:2].count(None)
            if len(rest) < wanting:
                self.sheet.fail(
                    0,
                    f"it has too few cells for the {roles[0]} and the {roles[1]}. {remedy} If "
                    "they did not split, use sep=.",
                )
            found[:2] = [rest.pop(0) if column is None else column for column in found[:2]]
            if found[2] is None and rest:
                found[2] = rest[0] if is_numeric(self.body, rest[0]) else None
                if found[2] is None and not names:
                    self.sheet.fail(
                        0,
                        f"there is no header, and {self.label(rest[0])} is no {roles[2]}. {remedy}",
                    )
        return [column for column in found if column is not None]

    def ids(self, columns: Sequence[int]) -> tuple[Array, Array]:
        """The distinct ids of some columns, and each cell's position among them, row by row."""
        whole = self._plain_integers(columns) if self._options.ids != "text" else None
        if whole is not None:
            distinct, numbers = number_ids(whole)
        else:
            texts, numbers = self.texts(columns)
            distinct = self._as_ids(texts, numbers, columns)
            if distinct.dtype != object or len(set(texts)) < len(texts):
                distinct, merged = number_ids(distinct)
                numbers = merged[numbers]
        numbers = numbers.reshape(-1, len(columns))
        self._check_top(distinct, numbers, columns)
        return distinct, numbers

    def texts(self, columns: Sequence[int]) -> tuple[list[str], Array]:
        """Cells as they first appear, cleaned, and each cell's position among them."""
        each = f"SELECT coalesce(unnest({self.sheet.cells(columns)}), '') AS cell FROM cells"
        # Numbering hashes is several times faster than joining on the text.
        hashes = self._fetch(f"SELECT hash(cell) FROM ({each})")
        numbers, in_order = pd.factorize(hashes)
        found = self.sheet.run(
            f"SELECT hash(cell) AS key, cell FROM (SELECT DISTINCT cell FROM ({each}))"
        ).fetchnumpy()
        if len(found["key"]) == len(in_order):
            texts = found["cell"][pd.Index(found["key"]).get_indexer(in_order)]
        else:  # two texts share a hash
            numbers, texts = pd.factorize(self._fetch(each))
        return [cleaned(text, not self.sheet.names) for text in texts], numbers

    def numbers(self, columns: Sequence[int], remedy: str, may_lack: bool = False) -> Array:
        """A row for each row, with NaN for missing values if `may_lack`."""
        sheet = self.sheet
        values = self._fetch(
            f"SELECT coalesce(unnest({sheet.cells(columns, 'DOUBLE')}), 'nan') FROM cells"
        )
        each = f"SELECT unnest({sheet.cells(columns)}) AS cell FROM cells"
        # DuckDB takes 1_000 for a number, and where ; separates, 1.000 may be a thousand.
        is_plain = np.isfinite(values).all() and self._options.decimal != "," and sheet.sep != ";"
        if is_plain and (
            sheet.names
            or not sheet.run(f"FROM ({each}) WHERE contains(cell, '_') LIMIT 1").fetchall()
        ):
            return values.reshape(-1, len(columns))

        def fail(flags: Array, cause: str) -> None:
            if flags.any():
                row, k = divmod(int(flags.argmax()), len(columns))
                sheet.fail(
                    row, f"{self._value(row, columns[k])!r} in {self.label(columns[k])} {cause}"
                )

        readings = {
            point: f"""coalesce(CASE WHEN regexp_full_match(cell, '{grammar}') THEN
                TRY_CAST(replace(translate(cell, '{group} ', ''), ',', '.') AS DOUBLE)
                END, 'nan')"""
            for (point, grammar), group in zip(_GRAMMARS.items(), ",.", strict=True)
        }
        found = sheet.run(
            f"""SELECT {readings["."]}, {readings[","]}, list_contains(?, lower(cell)) FROM (
            SELECT trim(translate(coalesce(cell, ''), '\u00a0\u202f\t\u2212', '   -')) AS cell
            FROM ({each}))""",
            list(_MISSING),
        )
        with_point, with_comma, missing = found.fetchnumpy().values()
        decimal = self._options.decimal
        if decimal is None:
            needs_point, needs_comma = (
                np.isnan(b) & ~np.isnan(a)
                for a, b in ((with_point, with_comma), (with_comma, with_point))
            )
            decimal = "," if needs_comma.sum() > needs_point.sum() else "."
            if not needs_point.any() and not needs_comma.any():
                differs = (with_point != with_comma) & ~np.isnan(with_point)
                has_comma = differs & (abs(with_comma) < abs(with_point))
                decimal = "," if sheet.sep == ";" else "."
                unsure = has_comma if decimal == "." else differs & ~has_comma
                fail(
                    unsure,
                    "may be in thousands or have decimals. Choose with decimal='.' or decimal=','.",
                )
        values = with_point if decimal == "." else with_comma
        fail(
            ~np.isfinite(values) & ~missing,
            f"is not a finite number with the decimal mark {decimal!r}. Correct it, or {remedy}.",
        )
        fail(missing & (not may_lack), f"is a missing number. Fill it in, or {remedy}.")
        return values.reshape(-1, len(columns))

    def drop_total(self, numeric: Sequence[int]) -> None:
        """Remove a last row that is named as a total, if it is one."""
        sheet = self.sheet
        row, cells = sheet.run(
            f"SELECT rowid, {sheet.cells(range(sheet.width))} FROM cells ORDER BY rowid DESC "
            "LIMIT 1"
        ).fetchall()[0]
        named = [
            k
            for k, cell in enumerate(cells)
            if re.fullmatch(r"(grand )?(totals?|sum):?", cleaned(cell), re.I)
        ]
        summed = [k for k in numeric if k not in named and cleaned(cells[k])]
        if named and summed and row:
            values = self.numbers(summed, "remove the row of totals", may_lack=True)
            if np.allclose(np.nansum(values[:-1], axis=0), values[-1], rtol=1e-3):
                sheet.run(f"DELETE FROM cells WHERE rowid = {row}")

    def _fetch(self, query: str) -> Array:
        return next(iter(self.sheet.run(query).fetchnumpy().values()))

    def _value(self, row: int, column: int) -> str:
        query = f"SELECT {self.sheet.cell(column)} FROM cells WHERE rowid = {row}"
        return (self.sheet.run(query).fetchall()[0][0] or "")[:60]

    def _find_header(self) -> tuple[int, Row | None]:
        """The first row of data, and the names above it."""
        head, wanted = self.sheet.head, self._options.header
        sizes = [sum(map(bool, row)) for row in head]
        widest = int(np.median(sizes[len(sizes) // 2 :]))
        for at, row in enumerate(head[:_TOP_ROWS] if wanted is not False else ()):
            if self._is_named(row) and sizes[at] + 1 >= widest:
                # In a table, a row of data may well hold a word such as "name".
                is_data = (
                    len(self._keys) == 1 and at and any(map(looks_like_number, head[at - 1] + row))
                )
                if not is_data or sizes[at - 1] + 1 < widest:
                    return at + 1, row

        # Rows of a title are short. With no header below them, only lone words count as such.
        at = next((k for k, size in enumerate(sizes) if size >= min(widest, max(2, widest - 1))), 0)
        row, below = head[at], head[at + 1 :]
        numeric = [k for k in range(len(row)) if is_numeric(below, k)]
        words = [k for k in numeric if is_text(row[k])]
        over_numbers = words and 2 * len(words) >= len(numeric)
        if len(self._keys) > 1:
            over_numbers = words and not any(map(looks_like_number, row))
        if wanted or (wanted is None and (over_numbers or _is_numbered_pair(row, below))):
            return at + 1, row

        caption = list(self.sheet.caption)
        if wanted is None and len(caption) == len(row) and self._is_named(caption):
            return 0, caption
        if wanted is None and len(self._keys) == 1:
            self._refuse_unclear(at, numeric)
        elif wanted is None and all(map(is_text, filter(None, row))) and below:
            self._is_doubtful = not _is_like_the_rest(row[0], below)
        return next(
            (k for k, cells in enumerate(head[:at]) if sizes[k] > 1 or not is_text(max(cells))), at
        ), None

    def _is_named(self, row: Row) -> bool:
        if not row[0] and row is not self.sheet.head[0] and not all(map(is_text, row[1:])):
            return False  # an empty first name marks an index only in a header's usual place
        return all(role_of(row, key) is not None for key in self._keys)

    def _refuse_unclear(self, at: int, numeric: list[int]) -> None:
        """In a table, a first row of words over words, or one that counts up as years do."""
        row, below = self.sheet.head[at], self.sheet.head[at + 1 :]

        def counts_up(cells: Row) -> bool:
            whole = [
                int(cell)
                for k, cell in enumerate(cells)
                if k in numeric and re.fullmatch(r"\d{1,9}", cell)
            ]
            is_run = len(whole) == len(numeric) > 1 and (np.diff(whole) == 1).all()
            return bool(is_run)

        if not below:
            is_unclear = all(map(is_text, row))
        elif numeric:
            start, fractions = (
                row[numeric[0]],
                any(not below[0][k].isdecimal() for k in numeric if k < len(below[0])),
            )
            is_unclear = (
                counts_up(row)
                and not counts_up(below[0])
                and (
                    len(numeric) > 4
                    or len(start) == 4
                    or (start == "0" and (fractions or len(numeric) > 2))
                )
            )
        else:
            is_unclear = not any(
                cell == other[k] for other in below for k, cell in enumerate(row[: len(other)])
            )
        if is_unclear:
            self.sheet.fail(at, f"{row[:4]} may be a header or data. {_SETTLE}", in_head=True)

    def _check_top(self, distinct: Array, numbers: Array, columns: Sequence[int]) -> None:
        """Only the whole file can show that a row above the data is not data, or the reverse."""
        if self._is_doubtful and not np.isin(numbers[1:], numbers[0]).any():
            self.sheet.fail(
                0, f"{self.body[0][:4]} may be a header, as its ids are in no other row. {_SETTLE}"
            )
        known = set(distinct.tolist()) if self._above and distinct.dtype == object else set()
        for at, row in enumerate(self._above):
            is_header = self.names is not None and at == len(self._above) - 1
            cells = {row[k] for k in columns if k < len(row)}
            if is_header and (self._options.header or len(self._keys) == 1):
                if self.body.count(row):
                    self.sheet.fail(self.body.index(row), "it repeats the header. Remove it.")
            elif again := cells & known:
                remedy = _SETTLE if is_header else "Correct it, or leave out lines with skip=."
                cause = f"{row[:4]} may be data, since {min(again)!r} is an id below. {remedy}"
                self.sheet.fail(at, cause, in_head=True)

    def _plain_integers(self, columns: Sequence[int]) -> Array | None:
        """The ids row by row, if every one is an integer as Python would print it."""
        if not all(
            re.fullmatch(r"-?\d+", row[k])
            for row in self.body[:20]
            for k in columns
            if k < len(row)
        ):
            return None
        parts = (
            f"CASE WHEN TRY_CAST({cell} AS BIGINT)::VARCHAR = {cell} THEN {cell}::BIGINT END"
            for cell in map(self.sheet.cell, columns)
        )
        found = list(self.sheet.run(f"SELECT {', '.join(parts)} FROM cells").fetchnumpy().values())
        return None if any(map(np.ma.is_masked, found)) else np.column_stack(found).ravel()

    def _as_ids(self, texts: list[str], numbers: Array, columns: Sequence[int]) -> Array:
        def fail(text: str, cause: str) -> None:
            row, k = divmod(int((numbers == texts.index(text)).argmax()), len(columns))
            self.sheet.fail(row, f"the id {text!r} in {self.label(columns[k])} {cause}")

        if "" in texts:
            fail(
                "", "is empty. Fill it in or remove the row; if the cells did not split, use sep=."
            )
        if (
            self._options.comment is None
            and self.sheet.sep
            and (len(self._keys) > 1 or not self.names)
        ):
            marked = np.array([text[0] in "#%" for text in texts])[numbers].reshape(
                -1, len(columns)
            )
            if marked[:, 0].any() and not marked[:, 1:].any() and columns[0] == 0:
                text = texts[numbers[marked[:, 0].argmax() * len(columns)]]
                fail(text, f"may start a comment. Choose with comment='{text[0]}' or comment=''.")
        kind = self._options.ids
        words = (text for text in texts if text[0].isalpha())
        if kind == "text" or (kind is None and len(list(islice(words, 3))) == 3):
            return np.array(texts, object)
        odd = list(filterfalse(re.compile(r"0|-?[1-9][0-9]{0,17}").fullmatch, texts))
        spelled = [_whole_number(text) for text in odd]
        if kind == "integer" and None in spelled:
            fail(odd[spelled.index(None)], "is not an integer. Correct it, or use ids='text'.")
        if kind is None:
            for text in odd:
                if re.match(r"\d+\s+#", text) and self._options.comment is None:
                    fail(text, "may end in a comment. Choose with comment='#' or comment=''.")
            # Long integers are still integers, and so are those that NumPy wrote with exponents.
            pairs = list(zip(odd, spelled, strict=True))
            if not all(n is not None and (str(n) == t or _is_exact_exponent(t)) for t, n in pairs):
                respelled = [text for text in odd if not re.fullmatch(r"[+-]?[0-9]+", text)]
                if respelled and all(n is not None or _GROUPED.fullmatch(t) for t, n in pairs):
                    fail(
                        respelled[0],
                        "may be a name or a number. Choose with ids='text' or ids='integer'.",
                    )
                if (
                    self.names
                    and len(columns) > 1
                    and len(odd) < len(texts)
                    and odd == texts[: len(odd)]
                ):
                    is_odd = numbers < len(odd)
                    if is_odd[:2].all() and not is_odd[2:].any():
                        fail(
                            odd[0],
                            "is over numbers, like a unit. Remove the row, or use ids='text'.",
                        )
                return np.array(texts, object)
        numbers_of = dict(zip(odd, spelled, strict=True))
        return as_ids(
            [numbers_of[text] if text in numbers_of else int(text) for text in texts], "The ids"
        )


def _whole_number(text: str) -> int | None:
    """The integer that 12, 12.0, 1.2e1 or 1,200 stands for."""
    if not re.fullmatch(r"[+-]?\d{1,20}(\.\d*)?([eE][+]?\d\d?)?|[1-9]\d{0,2}([,\s]\d{3})+", text):
        return None
    number = Decimal(re.sub(r"[,\s]", "", text))
    return int(number) if number == int(number) and abs(number) < 2**63 else None


def _is_exact_exponent(text: str) -> bool:
    """Unlike 1.23457E+11, which is what a spreadsheet leaves of a long id."""
    match = re.fullmatch(r"\d\.?(\d*)[eE]\+(\d+)", text)
    return match is not None and int(match[2]) <= max(4, len(match[1]))


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _is_like_the_rest(cell: str, rows: Sequence[Row]) -> bool:
    """As P0012 is like P7."""
    return "0" in _shape(cell) and any(
        _shape(other) == _shape(cell) for row in rows for other in row
    )


def _is_numbered_pair(row: Row, below: Sequence[Row]) -> bool:
    """Such as protein1 and protein2, over cells that look otherwise."""
    match = re.fullmatch(r"(\D{3,})(1|[_ ]a|A)\n\1(2|[_ ]b|B)", "\n".join(row[:2]))
    if not match or not below:
        return False
    return not any(cell.startswith(match[1]) for cells in below for cell in cells)
