"""A written report, in the forms that a user can show or save."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from lmwidgets.errors import ModelError
from lmwidgets.export.document import Document
from lmwidgets.export.writers import as_html, as_latex, as_markdown
from lmwidgets.wording import plain_text


@dataclass(frozen=True, repr=False)
class Report:
    """Methods and Results, with their tables. A notebook shows it as HTML, and `print` as Markdown."""

    document: Document

    def __repr__(self) -> str:
        return plain_text(self.to_markdown())

    def _repr_html_(self) -> str:
        return self.to_html()

    def to_markdown(self) -> str:
        """Markdown with pipe tables."""
        return as_markdown(self.document)

    def to_html(self, *, standalone: bool = False) -> str:
        """HTML to put in a page; or, with `standalone`, a whole page."""
        return as_html(self.document, standalone)

    def to_latex(self, *, standalone: bool = False) -> str:
        """LaTeX to put in a paper; or, with `standalone`, a whole article."""
        return as_latex(self.document, standalone)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a complete file, in the form that its suffix names: .md, .html or .tex."""
        path = Path(path)
        match path.suffix.lower():
            case ".md" | ".markdown":
                text = self.to_markdown()
            case ".html" | ".htm":
                text = self.to_html(standalone=True)
            case ".tex":
                text = self.to_latex(standalone=True)
            case _:
                raise ModelError(f"Cannot tell which form '{path.name}' should have. End it in .md, .html or .tex.")
        path.write_text(text, encoding="utf-8")
        return path
