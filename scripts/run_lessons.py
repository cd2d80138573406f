"""Run lessons and store their outputs, ready to commit. Give lesson numbers, or none for all."""

import sys
from pathlib import Path
from time import monotonic

import nbformat
from nbclient import NotebookClient

TUTORIALS = Path(__file__).parent.parent / "tutorials"
WIDGET = "application/vnd.jupyter.widget-view+json"


def kept(outputs):
    """A widget leaves its still. A progress bar, which has none, leaves nothing."""
    for output in outputs:
        data = output.get("data")
        is_bar = data is not None and data.pop(WIDGET, None) and len(data) == 1
        if not is_bar and data != {} and (data or output.get("text", "error").strip()):
            yield output


def run(file):
    notebook = nbformat.read(file, as_version=4)
    client = NotebookClient(
        notebook, record_timing=False, store_widget_state=False, allow_errors=True
    )
    client.execute(cwd=TUTORIALS)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = list(kept(cell.outputs))
    nbformat.write(notebook, file)
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    return ["\n".join(output.traceback) for output in outputs if output.output_type == "error"]


if __name__ == "__main__":
    failed = False
    for number in sys.argv[1:] or ["[0-9][0-9]"]:
        for file in sorted(TUTORIALS.glob(f"{number}_*.ipynb")):
            started, errors = monotonic(), run(file)
            print(f"{file.stem}: {monotonic() - started:.0f} s", *errors, sep="\n", flush=True)
            failed |= bool(errors)
    sys.exit(failed)
