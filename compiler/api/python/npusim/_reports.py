"""The library's reports as objects."""

import html
import json
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from ._library import Handle, call, library


class Report(Mapping[str, Any]):
    """A mapping with the keys of the command's --json."""

    def __init__(self, create: Any, *arguments: object) -> None:
        self._handle = Handle(create, library.npusim_report_free, *arguments)
        self._lock = threading.Lock()
        self._keys: dict[str, Any] = json.loads(self.to_json())

    def __getitem__(self, key: str) -> Any:
        return self._keys[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return f"<npusim.Report with {', '.join(self)}>"

    @property
    def passed(self) -> bool:
        """False after a mismatch, a hazard or another fault for which the command would exit with 1."""
        return bool(library.npusim_report_passed(self._handle))

    def to_json(self) -> str:
        return self._text(b"json")

    def _text(self, form: bytes) -> str:
        with self._lock:
            text: bytes = call(library.npusim_report_text, self._handle, form)
        return text.decode(errors="replace")


class Verification(Report):
    """Whether a compiled model computes what its source does. It is true if it passed."""

    @property
    def verdict(self) -> str:
        """Such as "exact", "mismatch" or "hazard"; "not-judged" if nothing runs on the NPU."""
        return str(self["verdict"])

    @property
    def message(self) -> str:
        return str(self["message"] or "")

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<npusim.Verification: {self.verdict}{self.message and ', ' + self.message}>"


class Profile(Report):
    """Where the cycles go. A notebook shows it as the page of `npusim profile --html`."""

    @property
    def cycles(self) -> int:
        return int(self["cycles"])

    @property
    def seconds(self) -> float:
        return float(self["seconds"])

    @property
    def operators(self) -> list[dict[str, Any]]:
        """A row for each source operator, as pandas.DataFrame takes them."""
        return list(self["operators"])

    def to_csv(self) -> str:
        return self._text(b"csv")

    def to_html(self) -> str:
        return self._text(b"html")

    def to_trace(self) -> str:
        """A trace for Perfetto or Chrome."""
        return self._text(b"trace")

    def __repr__(self) -> str:
        return "\n".join([f"{self.cycles:,} cycles on the {self['npu']}", *self["verdict"]])

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'
