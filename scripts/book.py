"""MkDocs hooks that add the lessons and the answer key to the book, and typeset its mathematics."""

import re
from html import escape, unescape

import nbformat
from latex2mathml.converter import convert
from mkdocs.structure.files import File

import stan_irt_tutor as tutor
from stan_irt_tutor.course.lessons import originals


def _output(output):
    data = output.get("data", {})
    if "image/png" in data:
        caption = re.sub(r"^<.*", "", data.get("text/plain", ""))  # an explorer's own words
        source = f"data:image/png;base64,{data['image/png'].strip()}"
        alternative = escape(caption or "The plot that the text below describes")
        return f'<img alt="{alternative}" src="{source}"><p>{escape(caption)}</p>'
    return (
        data.get("text/html")
        or f"<pre>{escape(data.get('text/plain') or output.get('text', ''))}</pre>"
    )


def _lesson(file):
    pieces = []
    for cell in nbformat.read(file, 4).cells:
        if cell.cell_type == "markdown":
            pieces.append(cell.source.replace(".ipynb)", ".md)"))
        elif "claims" not in cell.metadata.get("tags", ()):
            language = "stan" if cell.source.startswith("%%stan") else "python"
            pieces.append(f"```{language}\n{cell.source}\n```")
            pieces += [f'<div class="output">{_output(output)}</div>' for output in cell.outputs]
    return "\n\n".join(pieces)


def _answer_key():
    pieces = ["# Answer key", "Each solution, and the mistakes that have a message of their own."]
    for file in originals():
        pieces.append(f"## [{file.stem}](lessons/{file.stem}.md)")
        for name, exercise in tutor.exercises(file.stem).items():
            mistakes = "\n".join(f"- {message}" for message in exercise.mistakes.values())
            pieces += [f"### {name}", exercise.solution().message, "If wrong:", mistakes]
    return "\n\n".join(pieces)


def on_config(config):
    config.nav[1]["Lessons"] = [f"lessons/{file.stem}.md" for file in originals()]


def on_files(files, config):
    pages = {f"lessons/{file.stem}.md": _lesson(file) for file in originals()}
    for path, content in (pages | {"answers.md": _answer_key()}).items():
        files.append(File.generated(config, path, content=content))


def on_page_content(html, **_):
    """MathML needs no script, so the book works with no network."""
    formula = r'(?s)<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>'
    display = {"span": "inline", "div": "block"}
    return re.sub(formula, lambda m: convert(unescape(m[2]), display=display[m[1]]), html)
