"""A Word file, through python-docx, with tables ruled as journals rule them."""

from __future__ import annotations

import io
from datetime import UTC, datetime
from typing import Any

from lmwidgets.errors import ModelError
from lmwidgets.export.document import Document, Heading, Paragraph, Picture, TextTable
from lmwidgets.export.writers.plain import one_line

try:
    import docx
    from docx.enum.style import WD_STYLE_TYPE
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Inches, Pt, RGBColor
except ImportError as error:
    raise ModelError('A Word file needs python-docx. Install it with: pip install "lmwidgets[word]"') from error

_TEXT_INCHES, _PICTURE_INCHES = 6.5, 5.5
_INCHES_PER_CHARACTER, _CELL_MARGINS = 0.075, 0.22  # at 10 points
_NARROWEST_NAMES = 1.4
_HEAVY, _LIGHT = 10, 4  # rules, in eighths of a point
_ROWS_ON_A_PAGE = 40
_CELL, _NOTE = "Table Text", "Table Note"


def _blank(title: str) -> Any:
    file = docx.Document()
    about = file.core_properties
    about.title, about.author, about.comments = title, "", ""
    about.created = about.modified = datetime.now(UTC)
    file.sections[0].left_margin = file.sections[0].right_margin = Inches(1)
    for name in (_CELL, _NOTE):
        file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
    points = {
        "Normal": (11, 0, 8),
        "Heading 1": (14, 14, 6),
        "Caption": (10, 10, 4),
        _CELL: (10, 1, 1),
        _NOTE: (9, 3, 12),
    }
    for name, (size, before, after) in points.items():
        style = file.styles[name]
        style.element.get_or_add_rPr().remove_all("w:rFonts")  # a theme's font would win over a named one
        style.font.name, style.font.size, style.font.color.rgb = "Times New Roman", Pt(size), RGBColor(0, 0, 0)
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        if name != "Normal":
            style.paragraph_format.line_spacing = 1
    file.styles["Caption"].font.bold = False
    return file


def _rule(cell: Any, weights: dict[str, int]) -> None:
    borders = OxmlElement("w:tcBorders")
    for side, weight in weights.items():
        borders.append(OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): str(weight)}))
    cell._tc.get_or_add_tcPr().append(borders)


def _inches(table: TextTable) -> list[float]:
    """The names of the rows give way first, by wrapping."""
    first, *others = (width * _INCHES_PER_CHARACTER + _CELL_MARGINS for width in table.widths)
    widths = [min(first, max(_TEXT_INCHES - sum(others), _NARROWEST_NAMES)), *others]
    return [width * min(_TEXT_INCHES / sum(widths), 1) for width in widths]


def _add_table(file: Any, table: TextTable) -> None:
    if table.caption:
        file.add_paragraph(one_line(table.caption), "Caption").paragraph_format.keep_with_next = True
    grid = file.add_table(0, len(table.header))
    grid.autofit = False
    inches = _inches(table)
    for column, width in zip(grid.columns, inches, strict=True):
        column.width = Inches(width)
    alignments = [getattr(WD_ALIGN_PARAGRAPH, side.upper()) for side in table.alignments]
    style, last = file.styles[_CELL].style_id, len(table.rows) - 1
    for at, texts in enumerate((table.header, *table.rows), start=-1):
        row, rules = grid.add_row(), {}
        if at < 0:
            row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # repeated on each page
            rules = {"top": _HEAVY, "bottom": _LIGHT}
        if at in table.rules:
            rules["top"] = _LIGHT
        if at == last:
            rules["bottom"] = _HEAVY
        for cell, text, alignment in zip(row.cells, texts, alignments, strict=True):
            [line] = cell.paragraphs
            line._p.style = style  # by name, python-docx searches all styles for each cell
            line.add_run(one_line(text))
            line.alignment = alignment
            line.paragraph_format.keep_with_next = last < _ROWS_ON_A_PAGE or table.is_continued(at)
            if rules:
                _rule(cell, rules)
    notes = file.add_paragraph(one_line(" ".join(table.notes)), _NOTE)
    notes.paragraph_format.right_indent = Inches(max(_TEXT_INCHES - sum(inches), 0))


def _add_picture(file: Any, picture: Picture) -> None:
    image = file.add_picture(io.BytesIO(picture.image("png")), width=Inches(_PICTURE_INCHES))
    image._inline.docPr.set("descr", one_line(picture.caption))
    file.paragraphs[-1].paragraph_format.keep_with_next = True
    file.add_paragraph(one_line(picture.caption), "Caption").paragraph_format.space_after = Pt(12)


def as_word(document: Document, title: str) -> bytes:
    file = _blank(title)
    for element in document:
        match element:
            case Heading():
                file.add_heading(one_line(element.text))
            case Paragraph():
                file.add_paragraph(one_line(element.text))
            case TextTable():
                _add_table(file, element)
            case Picture():
                _add_picture(file, element)
    content = io.BytesIO()
    file.save(content)
    return content.getvalue()
