"""CSV files as the tools write them, and as spreadsheets save them again."""

import csv
import functools
import io
import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from rocnb.capture.arrays import text_column
from rocnb.errors import FileError
from rocnb.formats.common import files
from rocnb.formats.common.columns import from_arrow, nullable, rewrite
from rocnb.formats.common.quotes import with_quotes_escaped

_ORIGINAL = "Use the file as the profiler wrote it, or import its columns as text."
_ROUNDED = r"^-?\d([.,]\d{1,5})?E\+\d+$"  # how spreadsheets show and save a long number
_WHOLE = r"^(-?\d{1,18}|[1-8]\d{18})([.,](0|00|0{4,}))?$"  # 1.000 may be a thousand
_DECIMAL = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)$"
_GROUPED = r"^-?[1-9]\d{0,2}[.,]\d{3}$"
_EXPONENT = re.compile(r"-?\d([.,]\d+)?E\+\d\d?")
_LONG_TEXT = re.compile(r"name$|^function$|^instruction|reason$")
_FREE_TEXT = ("Function", "Kernel_Name", "Name")
_NO_BREAK_SPACE = re.compile("[\xa0\u2007\u202f]")
_SPREADSHEET_DIGITS = 15


class Header(NamedTuple):
    row: int
    delimiter: str
    names: list[str]

    def has(self, *names: str) -> bool:
        return set(map(key, names)) <= set(map(key, self.names))


@functools.lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A column's name without what varies between versions and editors."""
    return re.sub(r"[\s_-]", "", name).lower()


def find_header(start: bytes) -> Header | None:
    """The first row with three cells, so that titles and blank rows may stand above it."""
    lines = io.StringIO(start.decode("utf-8-sig", errors="replace"), newline=None)
    for row, line in zip(range(20), lines, strict=False):
        delimiter = max(",;\t", key=line.count)
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return None
        if sum(bool(cell.strip()) for cell in cells) >= 3:
            return Header(row, delimiter, [cell.strip() for cell in cells])
    return None


def _spelt_out(cells: Any) -> Any:
    """5.12E+02 as 512. A number that has lost digits stays as it is, and is refused."""

    def plain(cell: str | None) -> str | None:
        if not cell or not _EXPONENT.fullmatch(cell):
            return cell
        number = Decimal(cell.replace(",", "."))
        exact = int(number.as_tuple().exponent) <= 0 and number == int(number)
        return str(int(number)) if exact else cell

    if not pc.any(pc.match_substring(cells, "E+")).as_py():
        return cells
    return pa.array(map(plain, cells.to_pylist()), pa.string())


class Sheet:
    """One CSV file. A column is asked for by any of its names, and converted exactly."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []
        with files.reading(path):
            header = find_header(files.head(path))
            if header is None:
                raise files.unreadable(path, "it is empty or has no header row.", files.CUT)
            self.header = header
            self._indices = {key(name): n for n, name in reversed(list(enumerate(header.names)))}
            data = files.contents(path)
            self._ends_in_a_row = data[-1:] not in (b"\n", b"\r")
            table = self._read(data)
        filled = np.zeros(len(table), dtype=bool)
        for column in table.columns:
            filled |= column.is_valid().to_numpy()
            if filled.all():
                break
        self._table = table if filled.all() else table.filter(filled)
        self._rows = np.flatnonzero(filled) + header.row + 2

    def __len__(self) -> int:
        return len(self._rows)

    def has(self, *names: str) -> bool:
        return any(key(name) in self._indices for name in names)

    def text(self, *names: str, required: bool = False, typed: bool = False) -> Any:
        """No tool writes a no-break space, so one is a pasted space, unless a user `typed` it."""
        index = self._index(names, required)
        if index is None:
            return text_column(np.full(len(self), -1), [])
        return rewrite(
            from_arrow(self._table[index].dictionary_encode()),
            str.strip if typed else lambda cell: _NO_BREAK_SPACE.sub(" ", cell).strip(),
        )

    def refuse_words(self, name: str) -> None:
        """For a column of numbers that is not read, but tells records from units and totals."""
        indices = [self._index([name], required=True) or 0]
        self._expect(r"^\d", self._cells(indices).fill_null(""), indices, "is not a number")

    def refuse_second_row(self) -> None:
        if len(self) > 1:
            raise files.unreadable(
                self.path,
                f"it has {len(self):,} rows below its header, and the profiler writes one.",
                "Remove those that were added, such as a row of units.",
            )

    def refuse_empty(self, name: str, among: Any = True) -> None:
        """A row that lacks this is no record, but a total that someone added."""
        if (empty := np.flatnonzero(self.text(name).isna() & among)).size:
            raise self._bad_cell(empty[0], self._indices[key(name)], "", "must not be empty")

    def refuse_total(self, name: str, counts: Any) -> None:
        """A last row that is called a total, and has the sum of the others' `counts`."""
        label = str(self.text(name)[-1]) if len(self) > 1 else ""
        if re.match(r"(?i)(grand )?total|sum$", label) and counts.sum() == 2 * counts[-1]:
            raise self._bad_cell(len(self) - 1, self._indices[key(name)], label, "is no kernel")

    def integers(self, *names: str, required: bool = False) -> Any:
        index = self._index(names, required)
        if index is None:
            return nullable(pa.nulls(len(self), pa.int64()))
        cells = self._cells([index])
        if required and cells.null_count:
            self._refuse(cells.is_null(), cells, [index], "must not be empty")
        if not pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py():
            cells = _spelt_out(cells)
            self._expect(_WHOLE, cells, [index], "is not a plain whole number")
            cells = pc.replace_substring_regex(cells, r"[.,]0+$", "")
        with files.reading(self.path):
            return nullable(cells.cast(pa.int64()))

    def decimals(self, *names: str) -> NDArray[np.float64]:
        """A row of values for each of these columns. Empty cells are NaN."""
        indices = [self._index([name], required=True) or 0 for name in names]
        cells = _spelt_out(self._cells(indices))
        cells = pc.if_else(pc.equal(cells, "None"), None, cells)  # rocprof v1's empty cell
        self._refuse(pc.match_substring_regex(cells, _ROUNDED), cells, indices, "")
        if self.header.delimiter != ",":
            cells = self._with_points(cells, indices)
        try:
            values = cells.cast(pa.float64())
        except pa.ArrowInvalid:
            self._expect(_DECIMAL, cells, indices, "is not a plain number")
            raise
        return np.asarray(values, np.float64).reshape(len(names), len(self))

    def span(self, start: str, end: str, *, averaged: bool = False) -> dict[str, Any]:
        """`start_ns` and `end_ns`. Timestamps that were `averaged` over passes have fractions."""
        if averaged:
            (first, before), (last, after) = self._split(start), self._split(end)
            last = first + np.rint((last - first) + (after - before)).astype(np.int64)
        else:
            first, last = (self.integers(n, required=True).to_numpy(np.int64) for n in (start, end))
        if len(self) and self._ends_in_a_row and last[-1] < first[-1]:
            raise files.unreadable(self.path, "it is cut short in its last row.", files.CUT)
        stamps = np.concatenate([first, last])
        is_rounded = (stamps >= 10**_SPREADSHEET_DIGITS).all() and not (stamps % 10).any()
        if is_rounded and len(np.unique(stamps)) >= 4:
            self.notes.append(
                f"Every timestamp in {self.path.name} ends in 0, as when a spreadsheet has kept "
                f"only {_SPREADSHEET_DIGITS} digits. If so, its durations are rounded."
            )
        return {"start_ns": first, "end_ns": last}

    def _with_points(self, cells: Any, indices: Sequence[int]) -> Any:
        """A spreadsheet that parts cells by something else may write decimal commas."""
        points, commas = (pc.match_substring(cells, mark) for mark in ".,")
        grouped = pc.match_substring_regex(cells, _GROUPED)
        if pc.all(pc.equal(grouped, pc.or_(points, commas))).as_py():
            self._refuse(grouped, cells, indices, "may be a fraction or a number of thousands")
        if pc.any(commas).as_py():
            self._refuse(points, cells, indices, "has a point, though other values have a comma")
        return pc.replace_substring(cells, ",", ".")

    def _split(self, name: str) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        indices = [self._index([name], required=True) or 0]
        cells = _spelt_out(self._cells(indices))
        self._refuse(cells.is_null(), cells, indices, "must not be empty")
        # pandas writes a float of 17 digits or more with an exponent.
        exact = r"^\d{1,18}([.,]\d*)?$|^\d\.\d{12,}e\+1[67]$"
        self._expect(exact, cells, indices, "is not a timestamp")
        if pc.all(pc.ascii_is_decimal(cells)).as_py():
            return cells.cast(pa.int64()).to_numpy(), np.zeros(len(self))
        if pc.any(pc.match_substring(cells, "e")).as_py():
            return cells.cast(pa.float64()).to_numpy().astype(np.int64), np.zeros(len(self))
        whole = pc.replace_substring_regex(cells, r"[.,].*", "")
        fraction = pc.replace_substring_regex(cells, r"^\d+[.,]?", "0.")
        return whole.cast(pa.int64()).to_numpy(), fraction.cast(pa.float64()).to_numpy()

    def _read(self, data: files.Contents) -> Any:
        """Names are written as they are, with any quotes and bytes in them."""
        column = self._index(_FREE_TEXT, required=False) if self.header.delimiter == "," else None
        try:
            table = self._parse(data)
            names = [] if column is None else [each.dictionary for each in table[column].chunks]
            if not any(pc.any(pc.match_substring(own, '"')).as_py() for own in names):
                return table
        except FileError:
            table = None
        text = files.text_of(bytes(data)).encode()
        width = len(self.header.names)
        escaped = None if column is None else with_quotes_escaped(text, column, width)
        return table if table is not None and not escaped else self._parse(escaped or text)

    def _parse(self, data: files.Contents) -> Any:
        header = self.header
        ragged = []

        def on_ragged(row: Any) -> str:
            if not row.text.strip(f'{header.delimiter} \t"\x1a'):
                return "skip"
            ragged.append(row)
            return "error"

        # Names repeat on every row and reach kilobytes, so each is kept once.
        types = {
            str(index): pa.dictionary(pa.int32(), pa.string())
            if _LONG_TEXT.search(key(name))
            else pa.string()
            for index, name in enumerate(header.names)
        }
        if len(data) < 1 << 20 and self._ends_in_a_row:
            data = bytes(data) + b"\n"  # Arrow cannot skip a header that has no end
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(data)),
                pyarrow.csv.ReadOptions(
                    column_names=list(types),
                    skip_rows=header.row + 1,
                    use_threads=False,
                    block_size=min(16 << 20, len(data) + 1),
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=header.delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_ragged,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types, null_values=[""], strings_can_be_null=True
                ),
            )
        except pa.ArrowInvalid as error:
            if ragged:
                row = ragged[0]
                cause = (
                    f"row {row.number} has {row.actual_columns} cells and the header "
                    f"{row.expected_columns}, so it is cut short or was edited."
                )
                remedy = _ORIGINAL
            elif "UTF8" in str(error):
                cause, remedy = "its text is not UTF-8.", "Save it as CSV UTF-8."
            else:
                raise
            raise files.unreadable(self.path, cause, remedy) from error

    def _index(self, names: Sequence[str], required: bool) -> int | None:
        index = next(
            (self._indices[key(name)] for name in names if key(name) in self._indices), None
        )
        if index is None and required:
            raise files.unreadable(self.path, f"it has no column {names[0]}.", _ORIGINAL)
        return index

    def _cells(self, indices: Sequence[int]) -> Any:
        chunks = [chunk for n in indices for chunk in self._table[n].cast(pa.string()).chunks]
        return pc.utf8_trim_whitespace(pa.chunked_array(chunks, pa.string()).combine_chunks())

    def _expect(self, pattern: str, cells: Any, indices: Sequence[int], fault: str) -> None:
        self._refuse(pc.invert(pc.match_substring_regex(cells, pattern)), cells, indices, fault)

    def _refuse(self, wrong: Any, cells: Any, indices: Sequence[int], fault: str) -> None:
        first = pc.index(wrong, True).as_py()
        if first >= 0:
            column, row = divmod(first, len(self))
            raise self._bad_cell(row, indices[column], cells[first].as_py() or "", fault)

    def _bad_cell(self, row: int, index: int, value: str, fault: str) -> FileError:
        if re.fullmatch(r"\d([.,]\d+)?[eE]\+?\d+", value):
            fault = "was rounded by a spreadsheet, and its digits are lost"
        cell = f"in row {self._rows[row]}, {self.header.names[index]} {value[:40]!r}"
        return files.unreadable(self.path, f"{cell} {fault}.", _ORIGINAL)
