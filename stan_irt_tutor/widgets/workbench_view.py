"""The workbench: from a spreadsheet to a report, with no code to write.

The user's every action makes a new `State`, and all that is shown is then drawn from it. Results
are filed under the state that gave them, so they cannot appear beside other data or settings.
"""

import threading
from base64 import b64encode
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any

import ipywidgets as W

from ..data.responses import Responses
from ..display import as_html
from ..engine.progress import Cancelled, check_cancelled, watched
from ..results.reliability import Reliability
from .controls import FilePicker, offer, set_visible
from .explorer import WHOLE_LABEL, ErrorArea, row
from .reading_form import Edit, ReadingForm
from .workbench_data import Read, read
from .workbench_results import (
    SCROLLING,
    IRTFit,
    Results,
    has_several_abilities,
    job_for,
    models_for,
    python_for,
    results_for,
)
from .workbench_state import State

_STYLE = """<style>.stan-irt-bench p, .stan-irt-bench table { line-height: 1.4; margin: 6px 0 }
.stan-irt-bench :is(td, th) { padding: 1px 8px; text-align: right }
.stan-irt-bench a { color: var(--jp-content-link-color); text-decoration: underline }</style>"""
_STEPS = ("1. Data", "2. Model", "3. Results", "The same in Python")


def _link(name: str, text: str) -> str:
    kind = "text/html" if name.endswith(".html") else "text/csv"
    content = b64encode(text.encode()).decode()
    return f'<a download="{name}" href="data:{kind};base64,{content}">{name}</a>'


def _show_error(area: ErrorArea, error: Exception | None) -> None:
    with area.catching():
        if error:
            raise error


@dataclass
class _Attempt:
    """One press of Fit. Its thread writes here, and never to the page."""

    status: str = "Starting"
    fraction: float = 0.0
    running: bool = True
    error: Exception | None = None
    stop: threading.Event = field(default_factory=threading.Event)


class Workbench(W.VBox):
    """The widget from `workbench()`.

    Attributes
    ----------
    data, fit, reliability
        What the workbench shows, for use in Python. Each is None until the present file and
        settings have been read or fitted.
    """

    def __init__(self) -> None:
        self.state, self._read = State(), Read()
        self._attempt: _Attempt | None = None  # at the present job
        self._finished: dict[State, Results] = {}  # the last, so that undoing a change restores it
        self._lock, self._showing = threading.RLock(), False
        self.thread: threading.Thread | None = None

        self.form, self.reading_error = ReadingForm(self._change), ErrorArea()
        self.summary, self.statistics = W.HTML(layout=SCROLLING), W.HTML(layout=SCROLLING)
        self.details = W.Accordion([self.statistics], titles=["Item statistics"])
        self.model = W.Dropdown(description="model", style=WHOLE_LABEL)
        self.q_file = FilePicker("a Q-matrix", lambda q: self._change(lambda s: replace(s, q=q)))
        self.start = W.Button(description="Fit", button_style="primary")
        self.cancel = W.Button(description="Cancel")
        self.bar = W.FloatProgress(max=1, description="progress", style=WHOLE_LABEL)
        self.status, self.error, self.code = W.Label(), ErrorArea(), W.HTML()
        self.results, self.downloads = W.VBox(), W.HTML()
        first, second, third, last = (W.HTML(f"<h4>{title}</h4>") for title in _STEPS)
        super().__init__(
            [
                *(W.HTML(_STYLE), first, self.form, self.reading_error, self.summary, self.details),
                *(second, row(self.model, self.start, self.cancel), self.q_file),
                *(row(self.bar, self.status), self.error),
                *(third, self.downloads, self.results, last, self.code),
            ]
        )
        self.add_class("stan-irt-bench")
        self.model.observe(lambda to: self._change(lambda s: replace(s, model=to.new)), "value")
        self.start.on_click(self._start)
        self.cancel.on_click(self._cancel)
        self._show()

    @property
    def data(self) -> Responses | None:
        return self._read.data

    @property
    def fit(self) -> IRTFit | None:
        return results.fit if (results := self._results) else None

    @property
    def reliability(self) -> Reliability | None:
        return results.reliability if (results := self._results) else None

    @property
    def _job(self) -> State:
        return job_for(self.state, self.data)

    @property
    def _results(self) -> Results | None:
        return self._finished.get(self._job)

    @property
    def _can_start(self) -> bool:
        running = self._attempt and self._attempt.running
        return self.data is not None and not running and not self._results

    # Actions

    def _change(self, edit: Edit) -> None:
        with self._lock:
            if self._showing:  # a control was set to match the state, which is no edit
                return
            state, job = edit(self.state), self._job
            if not state.reads_like(self.state):
                self._read = read(state)
                if self._read.error:
                    self.form.more.selected_index = 0
            self.state = state
            if self._job != job:
                self._cancel()
                self._attempt = None
            self._show()

    def _start(self, _: object) -> None:
        with self._lock:
            if not self._can_start:
                return
            self._attempt = _Attempt()
            work = (self._attempt, self._job, self.data, self.thread)
            self.thread = threading.Thread(target=self._work, args=work, daemon=True)
            self._show_fit()
            self.thread.start()

    def _cancel(self, _: object = None) -> None:
        if self._attempt:
            self._attempt.stop.set()

    def _work(
        self, attempt: _Attempt, job: State, data: Responses, earlier: threading.Thread | None
    ) -> None:
        def progress(text: str, fraction: float) -> None:
            label, _, times = text.split("|")
            attempt.status, attempt.fraction = label + times, fraction
            self._show_fit()

        if earlier:
            earlier.join()  # it has been told to stop, and one fit runs at a time
        try:
            with watched(progress, attempt.stop):
                check_cancelled()
                results = results_for(job, data)
                with self._lock:
                    check_cancelled()
                    self._finished = {job: results}
        except Cancelled:
            attempt.status = "Cancelled."
        except Exception as error:
            attempt.status, attempt.error = "Not fitted.", error
        with self._lock:
            attempt.running, attempt.fraction = False, 0.0
            self._show_fit()

    # What is shown

    def _show(self) -> None:
        self._showing = True
        try:
            self._show_data()
            self._show_model()
            self._show_fit()
        finally:
            self._showing = False

    def _show_data(self) -> None:
        self.form.show(self.state, self._read.columns)
        _show_error(self.reading_error, self._read.error)
        self.summary.value = as_html(self._read.summary, None)
        self.statistics.value = as_html(self._read.statistics, None)
        set_visible(self.details, self._read.statistics)

    def _show_model(self) -> None:
        job, reading = self._job, self._read.python
        offer(self.model, {model: model for model in models_for(self.data)}, job.model)
        self.q_file.show(self.state.q, "" if job.q else " (this model does not use it)")
        set_visible(self.q_file, self.state.q or has_several_abilities(job.model))
        python = escape(python_for(job, reading))
        self.code.value = f'<pre style="line-height: 1.4">{python}</pre>' if reading else ""

    def _show_fit(self) -> None:
        with self._lock:
            results, attempt = self._results, self._attempt or _Attempt("", running=False)
            self.start.disabled, self.cancel.disabled = not self._can_start, not attempt.running
            self.bar.value = 1.0 if results else attempt.fraction
            self.status.value = "Done." if results else attempt.status
            _show_error(self.error, attempt.error)
            self.results.children = results.views if results else ()
            links = [_link(*file) for file in results.files.items()] if results else []
            self.downloads.value = f"Download: {', '.join(links)}" if links else ""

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
