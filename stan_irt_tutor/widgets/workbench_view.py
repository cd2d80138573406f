"""The workbench: from a spreadsheet to a report, with no code to write."""

import threading
from base64 import b64encode
from collections.abc import Iterable
from html import escape
from typing import Any

import ipywidgets as W

from ..data.responses import Responses
from ..display import Part, as_html
from ..engine.progress import Cancelled, check_cancelled, watched
from ..models.catalogue import MODELS
from ..plots.style import as_image
from ..results.fit_irt import fit_irt
from ..results.fit_reliability import fit_reliability
from ..results.irt_fit import IRTFit
from ..results.reliability import Reliability
from .chain_views import chains
from .explorer import WHOLE_LABEL, ErrorArea, row
from .reading_form import FilePicker, ReadingForm, as_python

ONLY_RELIABILITY = "reliability only"
_STYLE = """<style>.stan-irt-bench p, .stan-irt-bench table { line-height: 1.4; margin: 6px 0 }
.stan-irt-bench :is(td, th) { padding: 1px 8px; text-align: right }
.stan-irt-bench a { color: var(--jp-content-link-color); text-decoration: underline }</style>"""
_STEPS = ("1. Data", "2. Model", "3. Results", "The same in Python")


def _text(parts: Iterable[Part]) -> W.HTML:
    return W.HTML(as_html(parts, None), layout={"max_height": "460px", "overflow": "auto"})


def _link(name: str, text: str) -> str:
    kind = "text/html" if name.endswith(".html") else "text/csv"
    content = b64encode(text.encode()).decode()
    return f'<a download="{name}" href="data:{kind};base64,{content}">{name}</a>'


class Workbench(W.VBox):
    """The widget from `workbench()`.

    Attributes
    ----------
    data, fit, reliability
        What was last read and fitted, for use in Python. Each is None until then.
    """

    def __init__(self) -> None:
        self.data: Responses | None = None
        self.fit: IRTFit | None = None
        self.reliability: Reliability | None = None
        self.form, self.reading_error, self.summary = ReadingForm(self._read), ErrorArea(), W.VBox()
        self.model = W.Dropdown(
            options=list(MODELS), value="2pl", description="model", style=WHOLE_LABEL
        )
        self.q_file = FilePicker("Upload a Q-matrix")
        self.start = W.Button(description="Fit", button_style="primary", disabled=True)
        self.cancel = W.Button(description="Cancel", disabled=True)
        self.bar = W.FloatProgress(max=1, description="progress", style=WHOLE_LABEL)
        self.status, self.error, self.code = W.Label(), ErrorArea(), W.HTML()
        self.results, self.downloads = W.VBox(), W.HTML()
        self._stop, self._reading_code = threading.Event(), ""
        self.thread: threading.Thread | None = None
        first, second, third, last = (W.HTML(f"<h4>{title}</h4>") for title in _STEPS)
        super().__init__(
            [
                *(W.HTML(_STYLE), first, self.form, self.reading_error, self.summary),
                *(second, row(self.model, self.q_file, self.start, self.cancel)),
                *(row(self.bar, self.status), self.error),
                *(third, self.downloads, self.results, last, self.code),
            ]
        )
        self.add_class("stan-irt-bench")
        self.model.observe(self._show_q_picker, "value")
        self.start.on_click(self._start)
        self.cancel.on_click(lambda _: self._stop.set())
        self._show_q_picker()

    def _show_q_picker(self, _: object = None) -> None:
        self.q_file.layout.display = None if self.model.value.startswith("m") else "none"

    def _read(self) -> None:
        self.data, self.summary.children = None, ()
        with self.reading_error.catching():
            if found := self.form.read():
                self.data, self._reading_code = found
                screening, chosen = self.data.screen(), self.model.value
                details = W.Accordion([_text(screening.table.parts())], titles=["Item statistics"])
                findings = screening.findings or ["Screening finds nothing that stands out."]
                self.summary.children = (_text([*self.data.parts(), *findings]), details)
                if self.data.is_binary:
                    offered = chosen if len(self.model.options) > 1 else "2pl"
                    self.model.options, self.model.value = [*MODELS, ONLY_RELIABILITY], offered
                else:
                    self.model.options, self.model.value = [ONLY_RELIABILITY], ONLY_RELIABILITY
        if self.reading_error.value:
            self.form.more.selected_index = 0
        self.start.disabled = self.data is None or not self.cancel.disabled

    def _start(self, _: object) -> None:
        if self.data is None or not self.cancel.disabled:
            return
        self._stop.clear()
        self.start.disabled, self.cancel.disabled = True, False
        self.bar.value, self.status.value, self.error.value = 0, "Starting", ""
        several = self.model.value.startswith("m") and self.q_file.file
        job = (
            self.data,
            self.model.value,
            {"q": self.q_file.file} if several else {},
            self._reading_code,
        )
        self.thread = threading.Thread(target=self._work, args=job, daemon=True)
        self.thread.start()

    def _progress(self, text: str, fraction: float) -> None:
        label, _, times = text.split("|")
        self.bar.value, self.status.value = fraction, label + times

    def _work(self, data: Responses, model: str, options: dict[str, Any], reading: str) -> None:
        ending = "Not fitted."
        with self.error.catching(), watched(self._progress, self._stop):
            try:
                self._fit(data, model, options, reading)
                ending = "Done."
            except Cancelled:
                ending = "Cancelled."
                if self.reliability:
                    ending += " The results below are the earlier ones."
        self.bar.value, self.status.value = float(ending == "Done."), ending
        self.start.disabled, self.cancel.disabled = self.data is None, True

    def _fit(self, data: Responses, model: str, options: dict[str, Any], reading: str) -> None:
        """Work everything out first, so that a cancelled or failed fit replaces nothing."""
        fit = None if model == ONLY_RELIABILITY else fit_irt(data, model, seed=1, **options)
        reliability = fit_reliability(fit or data, seed=1)
        lines = ["import stan_irt_tutor as tutor", "", f"data = {reading}", "data.screen()"]
        tabs = {
            "Reliability": W.HTML(reliability._repr_html_()),
            "Chains": chains(fit or reliability),
        }
        files = {
            "reliability.csv": reliability.summary().as_csv(),
            "if_dropped.csv": reliability.if_dropped().as_csv(),
        }
        if fit:
            picture = as_image(fit.plot("items"), "Each item's estimates with 95% intervals")
            tabs = {"Items": W.VBox([_text(fit.items().parts()), W.HTML(picture)])} | tabs
            tables = {"items.csv": fit.items().as_csv(), "persons.csv": fit.persons().as_csv()}
            files = {"report.html": fit._page()} | tables | files
            lines += [f"fit = {as_python('fit_irt', 'data', repr(model), **options, seed=1)}"]
            lines += ["reliability = tutor.fit_reliability(fit)", "fit.items().save('items.csv')"]
            lines += ["fit.persons().save('persons.csv')", "fit.report('report.html')"]
        else:
            lines += ["reliability = tutor.fit_reliability(data, seed=1)"]
        title = f"{model.upper() if fit else 'Reliability'} for {data.describe()}"
        verdict = _text([title, *(fit or reliability).diagnose().parts()])
        check_cancelled()
        self.fit, self.reliability = fit, reliability
        self.results.children = (verdict, W.Tab(list(tabs.values()), titles=list(tabs)))
        self.downloads.value = "Download: " + ", ".join(_link(*file) for file in files.items())
        self.code.value = f'<pre style="line-height: 1.4">{escape("\n".join(lines))}</pre>'

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        steps = [
            "The workbench needs a running notebook. There it has three steps:",
            "1. Data: upload responses or pick an example, settle any reading question, and "
            "screen.",
            "2. Model: choose one, upload a Q-matrix if it needs one, and fit or cancel.",
            "3. Results: the verdict on the chains, the items, reliability, and files to download.",
        ]
        still = {"text/plain": " ".join(steps), "text/html": as_html(steps)}
        return dict(super()._repr_mimebundle_(**options) | still)


def workbench() -> Workbench:
    """Read, screen, fit and download, all with buttons. It shows the Python that does the same."""
    return Workbench()
