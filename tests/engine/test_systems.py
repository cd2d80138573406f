"""What Windows and macOS need of the engine, as far as any system can show it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from time import monotonic, sleep
from types import SimpleNamespace

import psutil
import pytest
from support import saying

from stan_irt_tutor import files
from stan_irt_tutor.course import cli
from stan_irt_tutor.engine import builds, cache, process, toolchain, worker

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")
XCODE = "xcode-select --install"


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n", encoding="utf-8")
    path.chmod(0o755)
    return path


def all_end(processes):
    deadline = monotonic() + 60
    while any(map(process._alive, processes)) and monotonic() < deadline:
        sleep(0.01)
    return not any(map(process._alive, processes))


@pytest.fixture
def cmdstan(tmp_path):
    """A folder that passes for a built CmdStan."""
    home = tmp_path / "cmdstan"
    script(home / "bin" / f"stanc{toolchain.EXE}", "")
    (home / "makefile").write_bytes(b"CMDSTAN_VERSION := 2.39.0")
    return toolchain.Toolchain(home)


@pytest.fixture
def own_worker():
    """A worker whose variables no other test inherits."""
    process.shut_down()
    yield
    process.shut_down()


def test_a_tree_is_ended_to_its_last_generation_without_a_process_group():
    code = (
        "import subprocess, sys, time; depth = int(sys.argv[1])\n"
        "subprocess.Popen([*sys.orig_argv[:-1], str(depth - 1)]) if depth else print(flush=True)\n"
        "time.sleep(100)"
    )
    with subprocess.Popen([sys.executable, "-c", code, "2"], stdout=subprocess.PIPE) as started:
        started.stdout.readline()
        leader = psutil.Process(started.pid)
        family = [leader, *leader.children(recursive=True)]
        assert set(worker.end_tree(leader)) == set(family) and len(family) >= 3
        assert all_end(family)


def test_a_worker_that_will_not_die_is_not_waited_for(monkeypatch):
    stuck = process._Worker()
    with monkeypatch.context() as patch:
        patch.setattr(worker, "end_tree", lambda leader: [leader])
        patch.setattr(process, "ENDING_SECONDS", 0.05)
        patch.setattr(stuck, "requests", SimpleNamespace(close=lambda: None))
        stuck.end()
    assert stuck.process.poll() is None
    stuck.end()
    assert stuck.process.poll() is not None


@posix
def test_a_worker_and_its_compiler_end_when_the_parent_goes(cmdstan, tmp_path):
    make = script(tmp_path / "make", f"mkdir '{tmp_path}/began'; sleep 100")
    variables = {"CMDSTAN": str(cmdstan.home), "MAKE": str(make)}
    job = {"stan_file": str(script(tmp_path / "m.stan", "")), "environment": variables}
    code = f"from {process.__name__} import call; call('build', optimise=False, **{job})"
    scratch = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", code], env=scratch) as parent:
        while not (tmp_path / "began").exists():
            assert parent.poll() is None
            sleep(0.01)
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert len(family) >= 2 and all_end(family)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_workers_children_do_not_inherit_its_requests(own_worker):
    process.call("check_syntax", source="model {}")
    assert os.readlink(f"/proc/{process._idle[0].process.pid}/fd/0") == os.devnull


@posix
def test_a_compilers_message_in_a_code_page_is_still_reported(cmdstan, tmp_path, own_worker):
    (tmp_path / "said").write_bytes("エラー C1083: no header".encode("cp932"))
    make = script(tmp_path / "make", f"cat '{tmp_path}/said'; exit 1")
    variables = {"CMDSTAN": str(cmdstan.home), "MAKE": str(make)}
    source = script(tmp_path / "m.stan", "// 正規分布")
    with pytest.raises(process.JobFailed, match="C1083: no header"):
        process.call("build", stan_file=str(source), optimise=False, environment=variables)


@posix
def test_activation_adds_to_the_path_and_repeats_none_of_it(tmp_path, monkeypatch):
    before = [str(Path(shutil.which("bash")).parent), str(tmp_path / 'a "$b" (2)')]
    monkeypatch.setenv("PATH", os.pathsep.join(before))
    script(tmp_path / "etc/conda/activate.d/compiler.sh", "export CXX=ours")
    variables = toolchain._activated(tmp_path)
    assert variables["PATH"].split(os.pathsep) == [str(tmp_path / "bin"), *before]
    assert variables["CXX"] == "ours"


@posix
def test_a_compiler_that_never_answers_is_a_fault(cmdstan, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", f"exec {script(tmp_path / 'cxx', 'exec sleep 100')}")
    monkeypatch.setattr(toolchain, "CHECK_SECONDS", 0.1)
    assert "compiler" in cmdstan.faults


def test_scratch_folders_avoid_a_path_that_is_not_ascii(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "山田"))
    assert str(cache.temporary()).isascii() and cache.temporary().is_dir()


@pytest.mark.parametrize("refusals", [2, 100])
def test_saving_over_a_file_that_another_program_holds(tmp_path, monkeypatch, refusals):
    file, tries, replace = files.write_text(tmp_path / "items.csv", "old"), [], os.replace

    def held(source, target):
        tries.append(target)
        if len(tries) <= refusals:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", held)
    monkeypatch.setattr(files, "sleep", lambda seconds: None)
    if refusals == 2:
        assert files.write_text(file, "new").read_bytes() == b"new"
    else:
        with pytest.raises(PermissionError, match=saying("items.csv", "Excel", "nothing was")):
            files.write_text(file, "new")
        assert file.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [file]


@pytest.fixture(params=["darwin", "linux"])
def on_a_mac(request, monkeypatch, tmp_path):
    """Whether this machine, which has no compiler, passes for a Mac."""
    system = SimpleNamespace(platform=request.param, executable=sys.executable, prefix=sys.prefix)
    monkeypatch.setattr(toolchain, "sys", system)
    monkeypatch.setenv("CXX", "no-such-compiler")
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "cache"))
    return request.param == "darwin"


@pytest.mark.parametrize("installed", [True, False])
def test_doctor_leads_to_apples_tools(on_a_mac, installed, cmdstan, monkeypatch, capsys):
    monkeypatch.setattr(toolchain, "candidates", lambda: [cmdstan] * installed)
    assert cli.main(["doctor"]) == 1
    (line,) = [x for x in capsys.readouterr().out.splitlines() if x.startswith("FIX   compiler")]
    assert (XCODE in line) == on_a_mac


def test_setup_leads_to_apples_tools(on_a_mac, cmdstan, monkeypatch, capsys):
    monkeypatch.setattr(toolchain, "candidates", list)
    monkeypatch.setattr(toolchain, "ours", lambda: cmdstan)
    monkeypatch.setattr(toolchain, "call", lambda job, prefix, **_: os.makedirs(prefix))
    assert cli.main(["setup"]) == 1
    message = capsys.readouterr().err
    assert "no-such-compiler" in message and (XCODE in message) == on_a_mac


@posix
def test_a_failed_build_leads_to_apples_tools(on_a_mac, cmdstan, monkeypatch, tmp_path, own_worker):
    monkeypatch.setenv("MAKE", str(script(tmp_path / "make", "echo ld: no System; exit 1")))
    monkeypatch.setattr(toolchain, "candidates", list)
    monkeypatch.setattr(toolchain, "install", lambda: cmdstan)
    with pytest.raises(toolchain.CmdStanUnavailable, match="ld: no System") as failed:
        builds.Build("model", "model {}", False).make()
    assert (XCODE in str(failed.value)) == on_a_mac
