"""The worker process, which is the only place where Stan runs.

It is started as a script and imports nothing from the package, so it is ready quickly. Each
request names one of the jobs below. Ending the process is the only way to stop a job.
"""

import asyncio
import io
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import psutil

type Values = dict[str, np.ndarray]
type Sampled = tuple[Values, Values, int]  # draws, statistics, and divergences before thinning


def end_tree(leader: psutil.Process) -> list[psutil.Process]:
    """End a worker together with every compiler and chain that it started, and list them."""
    family = [leader]
    try:
        for member in family:  # which grows as we go
            with suppress(psutil.Error):
                if member.pid != os.getpid():
                    member.suspend()  # or it could start another behind our back
            with suppress(psutil.Error):
                family.extend(member.children())
    finally:
        if sys.platform != "win32" and leader.pid != os.getpid():
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader.pid, signal.SIGKILL)  # a crashed worker's orphans are in no tree
        for member in reversed(family):
            with suppress(psutil.Error):
                member.kill()
    return family


# The embedded engine


@lru_cache(maxsize=32)
def _translated(source: str) -> str:
    import stanli

    return str(stanli.stan_to_mir(source))


@lru_cache(maxsize=2)
def _model(source: str, data: str) -> Any:
    import stanli

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = stanli.Model(mir=_translated(source), data=data)
    for warning in caught:  # stanli would go on without the generated quantities
        if lost := re.search(r"every probe point \((.*)\), so", str(warning.message)):
            raise RuntimeError(lost[1])
    return model


def _variables(model: Any, points: np.ndarray, seed: int = 1) -> Values:
    """Every variable, one row a point. stanli offers this only as chains that do not move."""
    still = {"warmup": 0, "adapt_engaged": False, "step_size": 1e-300, "max_depth": 1}
    chains = {"chains": len(points), "inits": points if points.size else None, "parallel_chains": 1}
    fit = model.sample(samples=1, seed=seed, refresh=0, **chains, **still)
    return {name: fit.draws(name)[:, 0] for name in fit.variables}


def _values_at(model: Any, point: np.ndarray, seed: int = 1) -> Values:
    return {name: rows[0] for name, rows in _variables(model, point[None], seed).items()}


def check_syntax(source: str) -> None:
    _translated(source)


def rehearse(source: str, data: str) -> Values:
    """Every variable at some valid point."""
    fit = _model(source, data).sample(chains=1, warmup=0, samples=1, max_depth=1, refresh=0)
    return {name: fit.draws(name)[0, 0] for name in fit.variables}


def dimension_embedded(source: str, data: str) -> int:
    return int(_model(source, data).n_unconstrained)


def evaluate_embedded(
    source: str, data: str, points: list[Values], seed: int | None
) -> list[tuple[float, np.ndarray, Values]]:
    model, results = _model(source, data), []
    for point in points:
        try:
            free = model.unconstrain(point)
            density, gradient = model.log_prob_grad(free)
            wanted = seed is not None and np.isfinite(density)
            results.append(
                (density, gradient, _values_at(model, free, seed or 0) if wanted else {})
            )
        except RuntimeError, ValueError:
            results.append((-np.inf, np.empty(0), {}))
    return results


def densities_embedded(source: str, data: str, points: np.ndarray) -> np.ndarray:
    """For each unconstrained point, the log density and then its gradient. NaN if rejected."""
    model, rows = _model(source, data), np.full((len(points), 1 + points.shape[1]), np.nan)
    for row, point in zip(rows, points, strict=True):
        with suppress(RuntimeError):
            row[0], row[1:] = model.log_prob_grad(point)
    return rows


def variables_embedded(source: str, data: str, points: np.ndarray, seed: int) -> Values:
    """At unconstrained points that the program allows."""
    return _variables(_model(source, data), points, seed)


def _averaged(
    model: Any, centre: np.ndarray, root: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Move a normal approximation toward the slope and curvature over its own bulk."""
    z = rng.standard_normal((3 * centre.size, centre.size))
    z = np.vstack([z, -z])
    slopes = np.array([model.log_prob_grad(x)[1] for x in centre + z @ root]) @ root.T
    if not np.isfinite(slopes).all():
        return centre, root
    curvature = -np.linalg.lstsq(z, slopes)[0]
    sizes, axes = np.linalg.eigh((curvature + curvature.T) / 2)
    sizes = sizes.clip(0.5)  # shrink freely, but widen with care
    shift = (slopes.mean(axis=0) @ axes / sizes).clip(-1, 1) @ axes.T
    return centre + 0.7 * shift @ root, (axes * sizes**-0.35).T @ root


def _normal_at(model: Any, mode: np.ndarray) -> np.ndarray:
    """A root of the covariance that the curvature at a mode implies."""
    slope, step = model.log_prob_grad(mode)[1], 1e-5
    moved = [model.log_prob_grad(mode + shift)[1] for shift in step * np.eye(mode.size)]
    curvature = (slope - np.array(moved)) / step
    return np.linalg.inv(np.linalg.cholesky((curvature + curvature.T) / 2))


def _modes(model: Any, starts: list[Values]) -> list[tuple[float, np.ndarray, np.ndarray]]:
    """The log mass, place and root of each distinct mode that the starts lead to, best first."""
    found: list[tuple[float, np.ndarray, np.ndarray]] = []
    for start in starts:
        with suppress(RuntimeError, np.linalg.LinAlgError):
            # Only .unconstrained is safe: the named values scramble matrices.
            mode = model.optimize(init=model.unconstrain(start)).unconstrained
            if all(np.linalg.norm(np.linalg.solve(r.T, mode - m)) > 1 for _, m, r in found):
                root = _normal_at(model, mode)
                mass = model.log_prob_grad(mode)[0] + np.log(np.diag(root)).sum()
                found.append((mass, mode, root))
    return sorted(found, key=lambda one: -one[0])


def laplace(
    source: str, data: str, starts: list[Values], spreads: list[float], seed: int, rounds: int
) -> tuple[np.ndarray, list[Values], list[tuple[float, Values]]] | None:
    """A normal approximation around the best mode that any of the starts leads to.

    Returns its covariance, one draw from it for each spread, and every mode with its log mass.
    """
    model, rng = _model(source, data), np.random.default_rng(seed)
    if not (modes := _modes(model, starts)):
        return None
    _, centre, root = modes[0]
    try:
        for _ in range(rounds):
            centre, root = _averaged(model, centre, root, rng)
        shifts = rng.standard_normal((len(spreads), centre.size)) @ root
        draws = [_values_at(model, at) for at in centre + np.array(spreads)[:, None] * shifts]
    except RuntimeError, np.linalg.LinAlgError:
        return None
    covariance, places = root.T @ root, [(mass, _values_at(model, at)) for mass, at, _ in modes]
    return (covariance + covariance.T) / 2, draws, places


def _kept(draws: np.ndarray) -> np.ndarray:
    """Halve the memory of a large variable. Seven digits are far below Monte Carlo error."""
    return draws.astype(np.float32) if draws.size > 4_000_000 else draws


def sample_embedded(source: str, data: str, keep: list[str], **run: Any) -> Sampled:
    import stanli

    model = _model(source, data)
    if run["inits"]:
        run["inits"] = np.array([model.unconstrain(start) for start in run["inits"]])
    fit = model.sample(**run)
    statistics = np.moveaxis(fit.sampler_stats, -1, 0)
    return (
        {name: _kept(fit.draws(name)) for name in keep if name in fit.variables},
        dict(zip(stanli.SAMPLER_COLUMNS, statistics, strict=True)),
        int(fit.divergences.sum()),
    )


# CmdStan


def install(spec: str, prefix: str) -> None:
    import rattler

    async def fetch(downloads: Any) -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [spec], virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)

    shutil.rmtree(prefix, ignore_errors=True)  # whatever an interrupted attempt left
    asyncio.run(fetch(prefix + "-downloads"))
    shutil.rmtree(prefix + "-downloads", ignore_errors=True)


class _ForgivingPopen(subprocess.Popen[Any]):
    """cmdstanpy decodes strictly, but a toolchain writes in UTF-8 or in the system's code page."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        if options.get("text") or options.get("universal_newlines"):
            options["errors"] = "replace"
        super().__init__(*arguments, **options)


def _data_file(data: str) -> str:
    """In our scratch folder, whose path is ASCII. CmdStan repeats it in files read as UTF-8."""
    file = Path(tempfile.gettempdir(), "data.json")
    file.write_text(data, encoding="utf-8")
    return str(file)


def _cmdstanpy(environment: dict[str, str]) -> Any:
    import cmdstanpy

    os.environ.update(environment)
    return cmdstanpy


def build(stan_file: str, optimise: bool, environment: dict[str, str]) -> str:
    options = {"O1": True} if optimise else None
    return str(_cmdstanpy(environment).compile_stan_file(stan_file, stanc_options=options))


def evaluate_cmdstan(
    executable: str, data: str, points: list[Values], seed: int | None, environment: dict[str, str]
) -> list[tuple[float, np.ndarray, Values]]:
    model, results = _cmdstanpy(environment).CmdStanModel(exe_file=executable), []
    once = {"chains": 1, "iter_sampling": 1, "fixed_param": True, "show_progress": False}
    data = _data_file(data)
    for point in points:
        try:
            row = model.log_prob(point, data, sig_figs=17).to_numpy()[0]
            values = {}
            if seed is not None and np.isfinite(row[0]):
                fit = model.sample(data, inits=point, seed=seed, sig_figs=17, **once)
                values = {name: draws[0] for name, draws in fit.stan_variables().items()}
            results.append((row[0], row[1:], values))
        except RuntimeError:
            results.append((-np.inf, np.empty(0), {}))
    return results


def densities_cmdstan(
    executable: str, data: str, points: np.ndarray, environment: dict[str, str]
) -> np.ndarray:
    """As `densities_embedded`. CmdStan stops at a rejected point, so we resume after it."""
    write = _cmdstanpy(environment).write_stan_json
    rows, done = np.full((len(points), 1 + points.shape[1]), np.nan), 0
    command = [executable, "log_prob", "unconstrained_params=points.json", "data"]
    command += [f"file={_data_file(data)}", "output", "file=rows.csv", "sig_figs=17"]
    with tempfile.TemporaryDirectory() as folder:
        while done < len(points):
            write(os.path.join(folder, "points.json"), {"params_r": points[done : done + 100]})
            run = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
            with open(os.path.join(folder, "rows.csv"), encoding="utf-8", errors="replace") as file:
                for line in [line for line in file if not line.startswith("#")][1:]:
                    rows[done], done = np.array(line.split(","), float), done + 1
            done += run.returncode != 0
    return rows


def _thinned(file: str, warmup: int, thin: int) -> tuple[np.ndarray, int]:
    """One row in `thin` of a chain's CSV file, and the divergences after warm-up in all rows."""
    kept, divergences = [], 0
    with open(file, encoding="utf-8", errors="replace") as lines:
        rows = (line for line in lines if not line.startswith("#"))
        names = next(rows).split(",")
        flag = names.index("divergent__") if "divergent__" in names else None
        for count, row in enumerate(rows, -warmup):
            if count >= 0 and flag:
                divergences += float(row.split(",", flag + 1)[flag]) > 0
            if (count if count >= 0 else count + warmup) % thin == 0:
                kept.append(row)
    return np.loadtxt(kept, delimiter=",", ndmin=2), divergences


def sample_cmdstan(
    executable: str, data: str, keep: list[str], environment: dict[str, str], thin: int, **run: Any
) -> Sampled:
    """CmdStan reports divergences only for the iterations that it writes, so we do the thinning."""
    model = _cmdstanpy(environment).CmdStanModel(exe_file=executable)
    warmup = run["iter_warmup"] if run.get("save_warmup") else 0
    with tempfile.TemporaryDirectory() as output:  # cmdstanpy's own would last as long as we do
        fit = model.sample(_data_file(data), show_console=True, output_dir=output, **run)
        chains, counts = zip(*(_thinned(file, warmup, thin) for file in fit.csv_files), strict=True)
    columns, declared = np.array(chains), fit.metadata.stan_vars
    return (
        {n: _kept(declared[n].extract_reshape(columns)) for n in keep if n in declared},
        {n: columns[..., fit.column_names.index(n)] for n in fit.metadata.method_vars},
        sum(counts),
    )


# The conversation with the parent


class _Console(io.TextIOBase):
    """Stands in for sys.stdout, where both engines print the same progress lines."""

    def __init__(self, send: Callable[[str, Any], None]) -> None:
        self.send = send

    def write(self, text: str) -> int:
        for chain, done, total in re.findall(r"Chain \[(\d+)\] Iteration: *(\d+) / (\d+)", text):
            self.send("progress", (chain, int(done) / int(total)))
        return len(text)


def _listen(pipe: io.BufferedReader, requests: "SimpleQueue[Any]") -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(pipe))
    end_tree(psutil.Process())  # the parent has gone


def _private_stdin() -> io.BufferedReader:
    """On Windows a child can hang as it starts if it inherits a pipe that is being read."""
    pipe = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def main() -> None:
    channel, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()

    def send(kind: str, payload: Any) -> None:
        with lock:
            pickle.dump((kind, payload), channel, protocol=pickle.HIGHEST_PROTOCOL)
            channel.flush()

    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(_private_stdin(), requests), daemon=True).start()
    send("started", os.getpid())
    subprocess.Popen = _ForgivingPopen  # type: ignore[misc]
    sys.stdout = _Console(send)
    with tempfile.TemporaryFile(buffering=0) as printed:  # what Stan's print() writes
        os.dup2(printed.fileno(), 1)
        while True:
            job, arguments = requests.get()
            try:
                kind, result = "done", globals()[job](**arguments)
            except Exception as error:
                kind, result = "failed", str(error) or type(error).__name__
            printed.seek(0)
            send("printed", printed.read(10_000).decode(errors="replace"))
            printed.seek(0)
            printed.truncate()
            send(kind, result)
            del arguments, result


if __name__ == "__main__":
    main()
