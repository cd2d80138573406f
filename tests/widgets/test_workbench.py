import html
import re
from datetime import UTC, datetime

import pytest

import stan_irt_tutor as tutor


def upload(picker, name, text):
    content = memoryview(text.encode())
    picker.value = [
        {
            "name": name,
            "type": "",
            "size": len(content),
            "content": content,
            "last_modified": datetime.now(UTC),
        }
    ]


def fitted(bench):
    bench.start.click()
    bench.thread.join()
    return bench.status.value


@pytest.fixture
def bench():
    return tutor.widgets.workbench()


def test_a_reading_question_is_settled_and_the_python_shown_does_the_same(
    bench, tmp_path, monkeypatch
):
    text = (tutor.simulate("1pl", 80, 5, missing=0.05, seed=1).table + 1).to_csv(na_rep="-9")
    upload(bench.form.upload, "it's.csv", text)
    assert "recode=" in bench.reading_error.value
    assert bench.start.disabled
    bench.form.options["recode"].value = "1: 0, 2: 1"
    bench.form.options["missing"].value = "-9"
    bench.model.value = "1pl"
    assert fitted(bench) == "Done."
    assert re.findall('download="(.*?)"', bench.downloads.value)[:3] == [
        "report.html",
        "items.csv",
        "persons.csv",
    ]

    monkeypatch.chdir(tmp_path)
    (tmp_path / "it's.csv").write_text(text, "utf-8")
    exec(html.unescape(re.sub("<.*?>", "", bench.code.value)), names := {})
    assert names["fit"].items().equals(bench.fit.items())

    upload(bench.form.upload, "next.csv", "a,b\n1,0\n0,1\n1,1\n")
    assert bench.data.table.sum().sum() == 4  # the last file's recode is forgotten


def test_continuous_scores_get_reliability_only(bench):
    bench.form.example.value = "holzinger_swineford"
    assert bench.model.options == ("reliability only",)
    assert fitted(bench) == "Done."
    assert bench.reliability.alpha == pytest.approx(tutor.cronbach_alpha(bench.data))


@pytest.mark.slow
def test_a_missing_q_matrix_is_asked_for_and_an_uploaded_one_is_used(bench):
    data = tutor.simulate("m2pl", 60, 8, seed=1)
    upload(bench.form.upload, "two.csv", data.table.to_csv())
    bench.model.value = "m2pl"
    assert fitted(bench) == "Not fitted."
    assert "needs q=" in bench.error.value
    upload(bench.q_file, "q.csv", data.q.iloc[::-1].to_csv())
    assert fitted(bench) == "Done."
    assert bench.fit.q.equals(data.q)


def test_every_reading_option_goes_through_its_values(bench):
    bench.form.example.value = "lsat6"
    for name, control in bench.form.options.items():
        listed = hasattr(control, "options")
        for value in control._options_values[::-1] if listed else ["Q1", ""]:
            control.value = value
            assert "Error" not in bench.reading_error.value, name  # only messages of our own
    assert bench.data.table.shape == (1000, 5)
