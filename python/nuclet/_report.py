"""A result that is both figures and a page."""

import html
import json
from os import PathLike
from typing import Any

from nuclet._native import save_report


class Report(dict[str, Any]):
    """The figures that the command prints with `--json`, and the page that it writes with `--report`.

    A notebook shows the page.

    >>> report = Report('{"accuracy": 0.98}', "<h1>Evaluation</h1>")
    >>> report["accuracy"], report.html
    (0.98, '<h1>Evaluation</h1>')
    """

    def __init__(self, figures: str, page: str) -> None:
        super().__init__(json.loads(figures))
        self.html = page

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the page, which needs no other file. It replaces an earlier report, or with `force` any file."""
        save_report(path, self.html, force)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        style = "width: 100%; height: 45em; border: 0; resize: vertical"
        return f'<iframe sandbox title="nuclet report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
