"""Recognises frames and columns that were read from a file the wrong way, and says how to read them."""

import re
from collections.abc import Callable, Sequence

from lmwidgets.data.labels import CONTROL

_MEASUREMENT = re.compile(
    r"[<>≤≥~(']?\s*[-+−–]?\s*[$€£¥]?\s*[-+−–]?(?:\d[\d.,'’\s]*|[.,]\d+)(?:[eE][-+]?\d+)?\s*(?:[%$€£¥)*-]|°?[^\W\d]{1,4})?"
)
_PLAIN_NUMBER = re.compile(r"[-+−]?(?:\d[\d.,'’\s]*|[.,]\d+)(?:[eE][-+]?\d+)?")
_CLEAN_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_DATE = re.compile(
    r"(?:\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.](?:\d\d){1,2})(?:[ T].*)?"
    r"|\d{1,2}[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9}\.? \d{1,2}, \d{4}"
)
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)", re.IGNORECASE)
_PLOT_CODE = re.compile(r"\d+[A-Za-z]")
_STANDS_FOR_MISSING = re.compile(r"n[./]?[ad]\.?|nan|null|missing|[-–—.?*]+|#.*[!?]|#n/a", re.IGNORECASE)
UNNAMED = re.compile(r"Unnamed: \d+|")

# Up to this many numbers, each repeated, may well be labels such as doses.
_FEW = 20
_LONGEST = 80  # the patterns are slow on long text, and no number is that long


def stands_for_missing(label: str) -> bool:
    return bool(_STANDS_FOR_MISSING.fullmatch(label))


def _are_codes(cells: Sequence[str]) -> bool:
    """Labels that only start like numbers: 1st and 2nd, plots 1A and 1B, or 007 and 012."""
    if all(map(_ORDINAL.fullmatch, cells)):
        return True
    if all(map(_PLOT_CODE.fullmatch, cells)):
        return len({cell[-1] for cell in cells}) > 1
    is_padded = any(cell.startswith("0") and cell[1:] for cell in cells)
    return is_padded and all(cell.isdigit() and len(cell) == len(cells[0]) for cell in cells)


def misread_text(
    name: str, levels: Sequence[str], rows: int, has_blanks: bool, is_lone: Callable[[str], bool]
) -> str | None:
    """Why these labels look like measurements or dates that were left as text, if they do."""
    seen = levels if len(levels) <= 2000 else [*levels[:500], *levels[500 : -500 : len(levels) // 1000], *levels[-500:]]
    seen = [label[:_LONGEST] for label in seen]
    gaps = [label for label in seen if stands_for_missing(label) or label == name[:_LONGEST]]
    cells = [label for label in seen if label not in gaps]
    if _are_codes(cells):
        return None
    many = len(levels) > _FEW or (len(cells) > 3 and 2 * len(cells) > rows)
    keep = f"If these really are groups, write factor({name})."
    dates = [label for label in cells if _DATE.fullmatch(label)]
    if many and len(dates) >= 0.7 * len(cells) > 0:
        return f"'{name}' holds dates as text, such as '{dates[0]}'. Convert it with pandas.to_datetime. {keep}"
    # In a small frame, a few doses such as 10mg are groups as long as they repeat.
    with_units = len(levels) > _FEW or (many and len(cells) > 0.75 * rows)
    numbers = [label for label in cells if (_MEASUREMENT if with_units else _PLAIN_NUMBER).fullmatch(label)]
    if not numbers or len(numbers) < 0.7 * len(cells) or (not many and any(map(CONTROL.fullmatch, cells))):
        return None
    commas = [label for label in numbers if "," in label]
    odd = [label for label in cells if not _CLEAN_NUMBER.fullmatch(label)]
    if not (many or gaps or commas):
        # Among a few whole numbers, an odd label that repeats is a group such as "4+"; one that does not is a slip.
        is_slip = any("." in label for label in numbers) or any(map(is_lone, odd))
        if not (is_slip if odd else has_blanks):
            return None
    if name in gaps:
        cell, advice = name, "A header line is repeated among the rows: remove it."
    elif commas:
        cell, advice = commas[0], "Read the file with decimal=',' or thousands=',', whichever the comma means."
    elif gaps:
        cell, advice = gaps[0], f"Read the file with na_values=['{gaps[0]}']."
    elif has_blanks and not odd:
        cell, advice = numbers[0], "Some cells hold only spaces: read the file with skipinitialspace=True."
    elif not odd:
        cell, advice = numbers[0], "Convert it with pandas.to_numeric."
    else:
        cell, advice = odd[0], "Mend such cells, then convert it with pandas.to_numeric."
    return f"'{name}' holds measurements as text, such as '{cell}'. {advice} {keep}"


def misread_header(names: Sequence[str]) -> str | None:
    """Why these column names look like the result of reading a file the wrong way, if they do."""
    if len(names) <= 2:
        if names[0].lower().startswith("sep="):
            return f"The file's first line is '{names[0]}': read it with skiprows=1 and that sep."
        for separator in ";\t|,":
            if separator in names[0]:
                return f"The frame's first column is named {names[0][:60]!r}: read the file with sep={separator!r}."
    if len(names) > 1 and sum(bool(UNNAMED.fullmatch(name)) for name in names[1:]) >= len(names) / 2:
        return "Most columns have no name, so there may be a title above the header: read the file with skiprows."
    if sum(bool(_PLAIN_NUMBER.fullmatch(name[:_LONGEST])) for name in names) > len(names) / 2:
        return "Most column names are numbers, so the file may have no header line: read it with names=[...]."
    if len(names) == 1:
        return f"The frame's only column is {names[0][:60]!r}: check sep and skiprows when you read the file."
    return None
