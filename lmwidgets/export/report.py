"""Reports and regression tables, in the forms that a user can show or save."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal
from urllib.parse import quote

from lmwidgets.errors import ModelError, one_of
from lmwidgets.export.document import Document, Picture, TextTable, without_pictures
from lmwidgets.export.writers.html import as_html, embedded
from lmwidgets.export.writers.latex import as_latex
from lmwidgets.export.writers.latex_text import greek_as_mathematics
from lmwidgets.export.writers.markdown import as_markdown
from lmwidgets.export.writers.plain import plain_table
from lmwidgets.wording import plain_text

Format = Literal["md", "html", "tex", "docx"]

_FORMATS: dict[str, Format] = {
    ".md": "md", ".markdown": "md", ".html": "html", ".htm": "html", ".tex": "tex", ".docx": "docx",
}  # fmt: skip


@dataclass(frozen=True, repr=False)
class Publication:
    """What a report and a regression table share: a document, and its formats."""

    document: Document
    _TITLE: ClassVar[str]

    def _repr_html_(self) -> str:
        return self.to_html()

    def _repr_markdown_(self) -> str:
        """Quarto makes its PDF and Word files from this."""
        return greek_as_mathematics(as_markdown(self.document, embedded))

    def _repr_latex_(self) -> str:
        """nbconvert makes its PDF from this."""
        return self.to_latex()

    def to_markdown(self) -> str:
        """Write Markdown with pipe tables.

        Returns
        -------
        str
            The text, without a figure. `save` writes that beside the file.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
        >>> print(lmw.table(model).to_markdown().splitlines()[4])
        | flipper   |   49.7   |
        """
        return as_markdown(without_pictures(self.document), embedded)

    def to_html(self, *, standalone: bool = False) -> str:
        """Write HTML, with any figure embedded.

        Parameters
        ----------
        standalone : bool
            Give a whole page, and not a part to put in one.

        Returns
        -------
        str
            HTML that needs no other file.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
        >>> lmw.table(model).to_html(standalone=True).splitlines()[0]
        '<!doctype html>'
        """
        return as_html(self.document, standalone, self._TITLE)

    def to_latex(self, *, standalone: bool = False) -> str:
        r"""Write LaTeX for pdfLaTeX, XeLaTeX or LuaLaTeX, with booktabs tables.

        Parameters
        ----------
        standalone : bool
            Give a whole article. Otherwise it is a part of one, whose first lines say what the preamble needs.

        Returns
        -------
        str
            The text, without a figure. `save` writes that beside the file.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
        >>> r"flipper & 49.7 \\" in lmw.table(model).to_latex()
        True
        """
        return as_latex(without_pictures(self.document), standalone, embedded)

    def to_bytes(self, format: Format) -> bytes:
        """Make the contents of one complete file, as for a download.

        Parameters
        ----------
        format : {"md", "html", "tex", "docx"}
            The kind of file. HTML and Word hold the figure. Word needs ``pip install "lmwidgets[word]"``.

        Returns
        -------
        bytes
            Text is in UTF-8.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> lmw.lm("mass ~ flipper", lmw.datasets.penguins()).report().to_bytes("md")[:10]
        b'## Methods'
        """
        match one_of("format", format, tuple(dict.fromkeys(_FORMATS.values()))):
            case "md":
                return self.to_markdown().encode()
            case "html":
                return self.to_html(standalone=True).encode()
            case "tex":
                return self.to_latex(standalone=True).encode()
        from lmwidgets.export.writers.word import as_word

        return as_word(self.document, self._TITLE)

    def save(self, path: str | os.PathLike[str], *, standalone: bool = True) -> Path:
        r"""Write a file, in the format that its suffix names.

        Parameters
        ----------
        path : str or Path
            It ends in .md, .html, .tex or .docx. HTML and Word hold the figure. Beside ``paper.md`` it is written as
            ``paper-figure-1.png``, and beside ``paper.tex`` as ``paper-figure-1.pdf``.
        standalone : bool
            If false, a .tex or .html file holds only a part, for ``\input`` or to put in a page.

        Returns
        -------
        Path
            The file that was written.

        Examples
        --------
        >>> import lmwidgets as lmw
        >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
        >>> lmw.table(model).save("table.tex", standalone=False).name
        'table.tex'
        """
        path = Path(path)
        if path.suffix.lower() not in _FORMATS:
            raise ModelError(f"Cannot tell which form '{path.name}' should have. End it in .md, .html, .tex or .docx.")

        def beside(picture: Picture, kind: Literal["png", "pdf"]) -> str:
            stem = re.sub(r"[^\w-]", "-", path.stem)  # LaTeX would read % or # in a file's name
            file = path.with_name(f"{stem}-figure-{picture.reference.number}.{kind}")
            file.write_bytes(picture.image(kind))
            return file.name

        match _FORMATS[path.suffix.lower()]:
            case "md":
                content = as_markdown(self.document, lambda picture: quote(beside(picture, "png"))).encode()
            case "tex":
                content = as_latex(self.document, standalone, lambda picture: beside(picture, "pdf")).encode()
            case "html":
                content = self.to_html(standalone=standalone).encode()
            case "docx":
                content = self.to_bytes("docx")
        path.write_bytes(content)
        return path


class Report(Publication):
    """Methods and Results, with their tables and figure. `Model.report` makes one.

    A notebook shows it as HTML, Quarto puts it in a PDF or a Word file, and `print` gives Markdown.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> report = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins()).report()
    >>> report.save("results.html").name
    'results.html'
    """

    _TITLE = "Methods and results"

    def __repr__(self) -> str:
        return plain_text(self.to_markdown())


class RegressionTable(Publication):
    """Models side by side. `lmwidgets.table` makes one.

    A notebook shows it as HTML, Quarto puts it in a PDF or a Word file, and `print` gives plain text.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> table = lmw.table(lmw.lm("mass ~ flipper", lmw.datasets.penguins()))
    >>> table.save("table.md").name
    'table.md'
    """

    _TITLE = "Regression table"

    def __repr__(self) -> str:
        return "\n\n".join(plain_table(table) for table in self.document if isinstance(table, TextTable))
