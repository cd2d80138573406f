import io
import time

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from stan_irt_tutor.engine import progress
from stan_irt_tutor.engine.program import library


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["embedded", "cmdstan"])
def test_an_interrupt_ends_the_fit_and_its_processes_and_keeps_variables(engine):
    if engine == "cmdstan":
        library("textbook", "3pl").build.make()
    manager, client = start_new_kernel()
    try:
        request = client.execute(
            "import stan_irt_tutor as tutor; mine = 41\n"
            "fit = tutor.fit_irt(tutor.load_dataset('swedish_sat'), '3pl', program='textbook', "
            f"chains=8, warmup=100_000, engine={engine!r})"
        )
        while "gone" not in str(client.get_iopub_msg(timeout=120)["content"].get("data")):
            pass  # until the progress bar shows
        kernel, deadline = psutil.Process(manager.provisioner.pid), time.monotonic() + 120
        while len(started := kernel.children(recursive=True)) <= (engine == "cmdstan"):
            assert time.monotonic() < deadline  # on a busy machine the bar shows before a chain
            time.sleep(0.05)
        manager.interrupt_kernel()
        while (reply := client.get_shell_msg(timeout=60))["parent_header"]["msg_id"] != request:
            pass  # a slow start leaves spare answers to "are you ready?"
        assert reply["content"]["ename"] == "KeyboardInterrupt"
        time.sleep(1)  # a queued chain would start now
        assert not kernel.children(recursive=True)
        assert not [p for p in started if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
        after = client.execute_interactive("assert mine == 41 and 'fit' not in dir()", timeout=60)
        assert after["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_terminal_gets_one_line_with_the_time_left(monkeypatch):
    terminal, clock = io.StringIO(), iter([0, 10])
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
    with progress.Bar("Sampling") as bar:
        bar.update(0.25)
    assert "00:30 left" in terminal.getvalue()
    assert "\n" not in terminal.getvalue()
