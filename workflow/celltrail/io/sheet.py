"""Small tables as people save them: CSV, TSV or xlsx, with titles, blank rows and loose headings."""

import csv
import re
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from zipfile import BadZipFile

from celltrail.core.errors import InputError

MAX_BYTES = 20_000_000
OWN_COLUMNS = ("#", "note", "comment", "remark", "description")
SEPARATORS = ",;\t|"
WORKBOOKS = (".xlsx", ".xlsm")
THOUSAND = r"[1-9]\d{0,2}[.,]\d{3}"


def unknown(word: str, known: Collection[str]) -> str:
    """The end of a message about a word that is not one of `known`."""
    close = get_close_matches(word.lower(), known, 1)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(known)}."


def as_text(text: str) -> str:
    """A spreadsheet would run text that begins like a formula; an apostrophe keeps it text."""
    is_formula = text.lstrip()[:1] in ("=", "+", "-", "@") or text[:1] in ("\t", "\r")
    return "'" * (is_formula and not re.fullmatch(r"-\d+(\.\d+)?(e[-+]\d+)?", text)) + text


def keyword(text: str) -> str:
    """`Pixel size` as `pixel_size`."""
    return re.sub(r"[\s_-]+", "_", text.strip().lower())


def number(text: str) -> float:
    """With a decimal point or comma. 1,000 could be either a thousand or one, and is refused."""
    if re.fullmatch(THOUSAND, text) and "," in text:
        raise ValueError(
            f"`{text}` is ambiguous; write it with a decimal point or with no separator"
        )
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", text):
        raise ValueError(f"`{text}` is not a plain number")
    return float(text.replace(",", "."))


def _is_near_miss(name: str, columns: Collection[str]) -> bool:
    """A misspelt column, or one with its unit in the heading."""
    bare = re.sub(r"_?[(\[].*|_(um|µm|px|s|sec|min)$", "", name)
    sections = {column.split(".")[0] for column in columns if "." in column}
    return bool(get_close_matches(bare, columns, 1, 0.82)) or (
        "." in name and name.split(".")[0] in sections
    )


def _layouts(path: Path) -> list[list[list[str]]]:
    """The ways to read the file as rows: each worksheet, or each separator."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 1_000_000} MB for a table.")
    if path.suffix.lower() in WORKBOOKS:
        from openpyxl import load_workbook

        book = load_workbook(path, data_only=True)
        return [
            [["" if v is None else str(v) for v in row] for row in page.values]
            for page in book.worksheets
        ]
    csv.field_size_limit(MAX_BYTES)  # a painted mask is one field
    lines = path.read_text("utf-8-sig").splitlines(keepends=True)
    return [list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in SEPARATORS]


def read_rows(
    path: Path, columns: Collection[str], *required: str, others: bool = False
) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number and its filled cells. The header is the first row that names one of `required`.
    Rows that begin with #, and columns of notes, are the user's own. With `others`, columns that are
    unlike any known one are returned too, by their headings."""
    try:
        layouts = _layouts(path)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx."
        ) from error
    except (OSError, BadZipFile, csv.Error) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    headers = [
        (sum(keyword(cell) in columns for cell in row), -line, -i)
        for i, rows in enumerate(layouts)
        for line, row in enumerate(rows, 1)
        if set(required) & set(map(keyword, row))
    ]
    if not headers:
        raise InputError(f"{path} has no header row with a column named `{required[0]}`.")
    _, top, layout = (abs(value) for value in max(headers))
    rows = layouts[layout]
    header = [keyword(cell) for cell in rows[top - 1]]
    named = {name: name for name in header if name in columns}
    for name, heading in zip(header, rows[top - 1], strict=True):
        if not name:
            continue
        if others and not (
            name in columns or name.startswith(OWN_COLUMNS) or _is_near_miss(name, columns)
        ):
            named[name] = heading.strip()
        elif name not in columns and not name.startswith(OWN_COLUMNS):
            raise InputError(
                f"{path}, line {top}: unknown column `{name}`. {unknown(name, columns)} If it is a column of your own, rename it, or begin its heading with #."
            )
        if header.count(name) > 1:
            raise InputError(f"{path}, line {top}: two columns are named `{name}`.")
    # Where decimals have commas, as they usually do beside semicolons, 1.800 may well be 1800.
    plain = [
        cell.strip()
        for row in rows[top:]
        for cell in row
        if not re.fullmatch(THOUSAND, cell.strip())
    ]
    commas, points = (
        any(re.fullmatch(rf"\d*{mark}\d+", cell) for cell in plain) for mark in (",", r"\.")
    )
    doubtful = (
        path.suffix.lower() not in WORKBOOKS
        and not points
        and (commas or SEPARATORS[layout] == ";")
    )
    found = []
    for line, row in enumerate(rows[top:], top + 1):
        cells = [cell.strip() for cell in row]
        if not any(cells) or cells[0].startswith("#") or list(map(keyword, row)) == header:
            continue
        if doubtful and (
            vague := [cell for cell in cells if re.fullmatch(THOUSAND, cell) and "." in cell]
        ):
            raise InputError(
                f"{path}, line {line}: `{vague[0]}` is ambiguous; write it with no thousands separator."
            )
        if stray := [
            cell for i, cell in enumerate(cells) if cell and not (i < len(header) and header[i])
        ]:
            raise InputError(f"{path}, line {line}: `{stray[0]}` is under no heading.")
        found.append(
            (
                line,
                {
                    named[name]: cell
                    for name, cell in zip(header, cells, strict=False)
                    if cell and name in named
                },
            )
        )
    return found
