"""A program and its data, ready for one engine, whose faults come back as Stan errors."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from .explain import error_at, run_error
from .process import JobFailed, JobLost, call
from .source import Source


@dataclass(frozen=True)
class Job:
    """`timeout` limits each task. CmdStan has none, because it starts a process for each point."""

    source: Source
    engine: str
    arguments: dict[str, Any]  # that every task on this engine takes; `data` is JSON
    timeout: float | None = None
    about: dict[str, str] = field(default_factory=dict)  # for a result's attributes

    @classmethod
    def embedded(cls, source: Source, data: str, timeout: float | None) -> Self:
        return cls(source, "embedded", {"source": source.text, "data": data}, timeout)

    def run(self, task: str, **arguments: Any) -> Any:
        """Call the worker's function for this task on this engine."""
        with explaining(self.source):
            name = f"{task}_{self.engine}"
            return call(name, timeout=self.timeout, **self.arguments, **arguments)


@contextmanager
def explaining(source: Source) -> Iterator[None]:
    """Turn the worker's failures into Stan errors. CmdStan's carry a line, among much else."""
    try:
        yield
    except (JobFailed, JobLost) as error:
        message = str(error)
        if found := re.search(r"Exception: (?:Exception: )*(.*?) \(in '.*?', line (\d+)", message):
            raise error_at(source.text, found[1], int(found[2])) from None
        raise run_error(source, message.split("Command and output files")[0]) from None
