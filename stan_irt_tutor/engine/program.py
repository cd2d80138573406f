"""A Stan program that can be run on either engine."""

import re
import secrets
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import InputError, one_of, whole_number
from ..files import PathLike, checked_suffix, existing_file, shipped, write_text
from . import guards, loops
from .arguments import check_inits, check_labels, checked_keep, checked_settings, shapes_of
from .builds import Build
from .explain import StanError, error_at, syntax_error
from .inputs import as_json
from .job import Job, explaining
from .limits import Stalled
from .process import JobFailed, JobLost, call
from .progress import Bar
from .settings import Settings
from .source import Source
from .toolchain import ENGINES, CmdStanUnavailable, forced_engine
from .tree import as_tree

if TYPE_CHECKING:
    from xarray import DataTree

OUTPUT_BLOCKS = ("parameters", "transformed parameters", "generated quantities")
PREPARING_SECONDS = 5  # a guess for the progress bar

type Data = Mapping[str, Any]
type Values = dict[str, np.ndarray]


class Evaluation(NamedTuple):
    """A program at one point. The density is up to a constant, and includes the Jacobian."""

    log_density: float
    gradient: np.ndarray
    values: Values


def new_seed(seed: int | None) -> int:
    """The seed as given, or a fresh one that a result can record."""
    return secrets.randbelow(2**31) if seed is None else whole_number("seed", seed, 0, 2**32 - 1)


@dataclass(frozen=True, repr=False)
class Program:
    """A Stan program, whose syntax is checked when it is made.

    Parameters
    ----------
    source
        The program's text.
    name
        What to call it in messages and files.

    Examples
    --------
    >>> coin = Program("parameters { real<lower=0, upper=1> p; } model { 7 ~ binomial(10, p); }")
    >>> idata = coin.sample(seed=1)
    >>> round(float(idata.posterior["p"].mean()), 1)
    0.7
    """

    source: str
    name: str = "model"
    trusted: bool = False  # one of ours, which the tests compare between the engines
    optimise: bool = False  # build with stanc's --O1

    def __post_init__(self) -> None:
        if not isinstance(self.source, str):
            raise InputError("Program takes Stan text. For a file, use Program.from_file(path).")
        if self.trusted:
            return
        if include := re.search(r"#include", self.parsed.code):
            line = self.source.count("\n", 0, include.start()) + 1
            raise error_at(self.source, "Paste the included file's text in here instead.", line)
        try:
            call("check_syntax", source=self.source, timeout=30)
        except (JobFailed, JobLost) as error:
            raise syntax_error(self.source, str(error)) from None
        if not self.parsed.blocks:
            raise StanError("The program is empty. It needs at least one block.")

    @classmethod
    def from_file(cls, path: PathLike) -> "Program":
        """Read a `.stan` file.

        Parameters
        ----------
        path
            The file.
        """
        file = existing_file(path)
        return cls(file.read_text(encoding="utf-8-sig", errors="replace"), file.stem)

    def save(self, path: PathLike) -> Path:
        """Write the program as a `.stan` file.

        Parameters
        ----------
        path
            A file name that ends in ".stan".
        """
        checked_suffix(path, "A program is Stan text", (".stan", ".txt"))
        return write_text(path, self.source.strip("\n") + "\n")

    def __str__(self) -> str:
        return self.source

    def __repr__(self) -> str:
        names = ", ".join(self.parsed.declared("parameters")) or "none"
        return f"<Stan program {self.name}; parameters: {names}>"

    @cached_property
    def parsed(self) -> Source:
        return Source(self.source)

    @property
    def build(self) -> Build:
        return Build(self.name if self.trusted else "model", self.source, self.optimise)

    def sample(
        self,
        data: Data | None = None,
        *,
        engine: str | None = None,
        seed: int | None = None,
        keep: str | Sequence[str] | None = None,
        coords: Mapping[str, Any] | None = None,
        dims: Mapping[str, Sequence[str]] | None = None,
        **settings: Any,
    ) -> "DataTree":
        """Draw from the posterior with NUTS.

        Parameters
        ----------
        data
            A value for each variable in the data block.
        engine
            "cmdstan" or "embedded". By default: CmdStan if this program is already built, else
            the embedded engine if it can run the program faithfully, else CmdStan after building.
        seed
            The same seed and engine give the same draws.
        keep
            The variable or variables to return. By default, all.
        coords, dims
            Labels for ArviZ, as in `az.from_dict`.
        **settings
            Any field of `Settings`, such as `chains`, `draws`, `warmup` or `adapt_delta`.

        Returns
        -------
        xarray.DataTree
            Groups `posterior` and `sample_stats`, and `log_likelihood` if the program has a
            `log_lik`. Its `attrs` name the engine, the seed and any CmdStan that ran.
        """
        run, seed, started = checked_settings(settings), new_seed(seed), monotonic()
        declared = self.parsed.declared(*OUTPUT_BLOCKS)
        if not declared:
            raise StanError("The program has no parameters or generated quantities to sample.")
        kept, shapes = checked_keep(keep, declared), shapes_of(declared, data)
        check_inits(run.inits, {name: shapes[name] for name in self.parsed.declared("parameters")})
        check_labels(coords, dims, shapes)
        if engine is None:
            engine = forced_engine() or ("cmdstan" if self.build.find() else None)
        job = prepare(self, data, engine)
        draws, statistics, divergences = self._run_chains(job, run, kept, seed)
        check_labels(coords, dims, shapes | {name: x.shape[2:] for name, x in draws.items()})
        guards.check_draws(self.parsed, draws)
        for name in draws:
            if declared[name].kind == "int":
                draws[name] = draws[name].astype(np.int64)
        tree = as_tree(draws, statistics, run, coords, dims)
        tree.attrs.update(job.about, engine=job.engine, seed=seed, seconds=monotonic() - started)
        tree.attrs.update(thin=run.thin, divergences=divergences)
        return tree

    def _run_chains(self, job: Job, run: Settings, keep: list[str], seed: int) -> Any:
        fixed = not self.parsed.declared("parameters")
        options = run.for_cmdstan(fixed) if job.engine == "cmdstan" else run.for_embedded()
        options |= {"keep": keep, "seed": seed}
        if not self.trusted and loops.open_ended(self.parsed):
            allowance = loops.iterating(self.parsed, job.arguments["data"], run, job.engine)
            options |= {"allowance": allowance, "refresh": 1}
        try:
            with Bar(f"Sampling {self.name}") as bar:
                return job.run("sample", bar=bar, parts=run.chains, echo=True, **options)
        except Stalled as used:
            raise loops.endless(self.parsed, str(used), "write it as a `for` loop") from None

    def evaluate(
        self,
        data: Data | None,
        points: Sequence[Values],
        *,
        engine: str | None = None,
        seed: int | None = None,
        timeout: float | None = None,
    ) -> list[Evaluation]:
        """The log density at values of the parameters; with a `seed`, every variable too.

        This prefers the embedded engine, even for a program that is built.

        Parameters
        ----------
        data, engine
            As in `sample`.
        points
            For each point, a dict with a value for every parameter.
        seed
            For any random generated quantities.
        timeout
            Seconds after which the program is taken to be in an endless loop.
        """
        results = prepare(self, data, engine, timeout).run("evaluate", points=points, seed=seed)
        return [Evaluation(*result) for result in results]


def prepare(
    program: Program, data: Data | None, engine: str | None = None, timeout: float | None = None
) -> Job:
    """Make a program ready for an engine: by default the embedded one, if that is faithful."""
    engine = None if engine is None else one_of("engine", engine, ENGINES)
    with explaining(program.parsed):
        text = as_json(program.parsed, data, timeout)
        if engine == "cmdstan":
            return _for_cmdstan(program, text)
        if not (reason := _unfaithful(program, text, timeout)):
            return Job.embedded(program.parsed, text, timeout)
        if engine == "embedded":
            raise StanError(f'Use engine="cmdstan" for this program: {reason}.')
        if not program.build.find():
            print(f"This needs CmdStan, because {reason}. Compiling takes about a minute.")
        try:
            return _for_cmdstan(program, text)
        except CmdStanUnavailable as error:
            advice = f"This program needs CmdStan, because {reason}."
            raise CmdStanUnavailable(f"{advice}\n{error}") from None


def _for_cmdstan(program: Program, data: str) -> Job:
    executable, tools = program.build.make()
    # Only Windows needs the activated PATH to run an executable.
    variables = tools.environment if sys.platform == "win32" else {"CMDSTAN": str(tools.home)}
    arguments = {"executable": str(executable), "data": data, "environment": variables}
    return Job(program.parsed, "cmdstan", arguments, about={"cmdstan": tools.release})


def _unfaithful(program: Program, data: str, timeout: float | None) -> str:
    try:
        if not program.trusted:
            with Bar(f"Preparing {program.name}", expected=PREPARING_SECONDS) as bar:
                guards.vet(program.parsed, data, bar, timeout)
    except guards.Unfaithful as reason:
        return str(reason)
    return ""


@cache
def library(kind: str, name: str) -> Program:
    """One of our own programs: `kind` is "textbook" or "fast"."""
    source = shipped("stan", kind, f"{name}.stan").read_text(encoding="ascii")
    # Stan's own #include breaks on paths with spaces, so shared functions are pasted in.
    shared = shipped("stan", "fast", "shared.stanfunctions").read_text(encoding="ascii")
    source = source.replace("  // shared.stanfunctions\n", shared)
    return Program(source, name, trusted=True, optimise=kind == "fast")


def textbook(name: str) -> Program:
    """A program that the lessons show, such as "3pl", "m2pl_paper" or "reliability_binary".

    Parameters
    ----------
    name
        The program's name.
    """
    names = sorted(file.stem for file in shipped("stan", "textbook").glob("*.stan"))
    return library("textbook", one_of("name", name, names))


def stan_file(name: str) -> Path:
    """The path of a textbook program, in the folder where `stan-irt-tutor setup` builds it.

    Give it to `cmdstanpy.CmdStanModel`, which then finds the executable ready. The file is
    read-only: copy it to make changes.

    Parameters
    ----------
    name
        As in `textbook`.
    """
    return textbook(name).build.stan_file()
