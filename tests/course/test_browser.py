"""The course in real JupyterLab, started by the launcher, under Chromium."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import urllib.error
import urllib.request
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

import stan_irt_tutor as tutor

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("browser"),
    pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on PATH"),
]
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    folder, settings = home / "My Course (2)" / "日本語", home / "config" / "lab" / "user-settings"
    for plugin, values in {
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "notebook-extension/tracker": {"windowingMode": "none"},
    }.items():
        file = settings / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values), "utf-8")
    variables = {
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_RUNTIME_DIR": str(home / "run"),
    }
    command = [sys.executable, "-m", "stan_irt_tutor", folder, "--no-browser", "--port", "18888"]
    with (home / "log").open("wb") as log:
        server = subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log)
    try:
        while b"is running at" not in (home / "log").read_bytes():
            assert server.poll() is None, (home / "log").read_text("utf-8")
            time.sleep(0.2)
        about = json.loads(next((home / "run").glob("jpserver-*.json")).read_bytes())
        with sync_playwright() as driver:
            browser = driver.chromium.launch(
                executable_path=CHROMIUM, args=["--disable-background-networking"]
            )
            yield SimpleNamespace(folder=folder, browser=browser, **about)
            browser.close()
    finally:
        server.terminate()
        server.wait()


def opened(lab, lesson=None):
    page = lab.browser.new_page(viewport={"width": 1300, "height": 1000})
    page.set_default_timeout(120_000)
    place = f"lab/workspaces/{lesson}/tree/{lesson}.ipynb" if lesson else ""
    page.goto(f"{lab.url}{place}?token={lab.token}")
    expect(page.get_by_text("| Idle")).to_be_visible()
    return page


def cell(page, text):
    return (
        page.locator(".jp-CodeCell:visible")
        .filter(has=page.locator(".cm-content", has_text=text))
        .first
    )


def run(page, text, replacement=None):
    editor = cell(page, text).locator(".cm-content")
    editor.click()
    if replacement:
        editor.fill(replacement)
    page.keyboard.press("Control+Enter")


def test_the_launcher_keeps_the_token_and_the_loopback(lab):
    assert lab.hostname == "localhost"
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{lab.url}api/contents")


def test_lesson_00_opens_with_stan_highlighted_and_checks_an_answer(lab):
    page = opened(lab)
    run(page, "import stan_irt_tutor")
    stan = cell(page, "%%stan first")
    for sd, verdict in (("1, 1", "Not yet. The mean comes first"), ("0, 1", "Right.")):
        program = f"parameters {{\n  real theta;\n}}\nmodel {{\n  theta ~ normal({sd});\n}}"
        run(page, "%%stan first", f"%%stan first --check ex.first_stan\n{program}")
        expect(stan.locator(".jp-OutputArea")).to_contain_text(verdict)
    # Python's highlighter would leave both of these words plain.
    for word in ("parameters", "real"):
        expect(
            stan.locator(".cm-line span[class]", has_text=re.compile(f"^{word}$"))
        ).to_have_count(1)
    assert tutor.progress(lab.folder).loc["00_start_here", "solved"] == 1


def test_moving_a_slider_changes_the_picture(lab):
    page = opened(lab, "01_item_curves")
    run(page, "import stan_irt_tutor")
    run(page, "widgets.item_curves")
    picture = page.locator("img.widget-image")
    before = picture.screenshot()
    page.locator(".noUi-handle").nth(1).press("ArrowLeft")
    expect(page.locator(".widget-html-content", has_text="At ability 0.9 ")).to_be_visible()
    assert picture.screenshot() != before


def test_the_q_editor_shows_names_as_typed(lab):
    page, names = opened(lab, "07_several_abilities"), ["R&D <b>x</b>", "$a_1$", r"\(y\)"]
    made = f"tutor.widgets.q_editor(pd.DataFrame([[1, 1, 1]] * 2, columns={names!r}))"
    run(page, "import arviz", f"import pandas as pd, stan_irt_tutor as tutor; {made}")
    expect(page.locator(".widget-checkbox .widget-label-basic")).to_have_text(names * 2)


def test_the_workbench_from_upload_to_report(lab, tmp_path):
    table = tutor.simulate("2pl", 200, 8, missing=0.05, seed=1).table.rename(
        columns={"item1": "<b>x</b>", "item2": "$a_1$"}
    )
    table.index = [f"{k:03}" for k in range(200)]
    table.to_csv(tmp_path / "class.csv", sep=";", index_label="student", float_format="%g")
    page = opened(lab, "11_your_own_data")
    run(page, "import stan_irt_tutor")
    run(page, "widgets.workbench")
    bench = page.locator(".stan-irt-bench")
    with page.expect_file_chooser() as chooser:
        bench.get_by_role("button", name="Upload responses").click()
    chooser.value.set_files(tmp_path / "class.csv")
    expect(bench).to_contain_text("200 people x 8 items")
    expect(bench).to_contain_text("'<b>x</b>', '$a_1$'")
    bench.get_by_role("button", name="Fit", exact=True).click()
    expect(bench).to_contain_text("The chains pass every check")

    with page.expect_download() as download:
        bench.get_by_role("link", name="report.html").click()
    report = download.value.path().read_text("utf-8")
    assert "2PL analysis of class.csv" in report
    assert "<th>007</th>" in report

    bench.get_by_text("Reading options").click()
    drop = bench.get_by_label("drop", exact=True)
    drop.select_option(label=["'<b>x</b>'", "'$a_1$'"])
    expect(bench).to_contain_text("200 people x 6 items")
    expect(bench.get_by_role("link", name="report.html")).to_have_count(0)
    drop.select_option([])
    expect(bench).to_contain_text("The chains pass every check")
    bench.get_by_role("button", name="Remove").click()
    expect(bench).not_to_contain_text("class.csv")

    bench.get_by_label("or an example").select_option("ecpe")
    expect(bench).to_contain_text("2,922 people")
    bench.get_by_label("model", exact=True).select_option("m3pl")
    bench.get_by_role("button", name="Fit", exact=True).click()
    expect(bench).to_contain_text("gone")
    bench.get_by_role("button", name="Cancel").click()
    expect(bench).to_contain_text("Cancelled.")
    expect(bench.get_by_role("link")).to_have_count(0)
