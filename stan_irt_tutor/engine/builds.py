"""Built executables, cached by source, options and CmdStan."""

import shutil
from pathlib import Path

from ..files import write_text
from . import cache, toolchain
from .process import JobFailed, JobLost, call
from .progress import Bar
from .toolchain import EXE, CmdStanUnavailable, Toolchain

BUILD_SECONDS = 35  # a guess for the progress bar


class Build:
    """The place of one program in the cache."""

    def __init__(self, name: str, source: str, optimise: bool) -> None:
        self.name, self.source, self.optimise = name, source, optimise

    def _file(self, root: Path, tools: Toolchain) -> Path:
        key = cache.digest(self.source, self.optimise, str(tools.home), tools.version)
        return root / "programs" / key / f"{self.name}.stan"

    def _is_current(self, file: Path) -> bool:
        return file.is_file() and file.read_bytes() == self.source.encode()

    def _built_with(self, tools: Toolchain) -> Path | None:
        for root in (cache.shared(), cache.own()):
            file = self._file(root, tools)
            executable = file.with_suffix(EXE)
            newer = executable.is_file() and file.is_file()
            if (
                newer
                and self._is_current(file)
                and executable.stat().st_mtime >= file.stat().st_mtime
            ):
                return executable
        return None

    def find(self) -> tuple[Path, Toolchain] | None:
        """The executable and its CmdStan, if the program is already built."""
        for tools in toolchain.candidates():
            if executable := self._built_with(tools):
                return executable, tools
        return None

    def stan_file(self, tools: Toolchain | None = None) -> Path:
        """The source, in the folder where its executable is or will be."""
        if not tools and (found := self.find()):
            return found[0].with_name(f"{self.name}.stan")
        file = self._file(cache.own(), tools or toolchain.find() or toolchain.ours())
        if not self._is_current(file):
            file.parent.mkdir(parents=True, exist_ok=True)
            if file.exists():
                file.chmod(0o644)
            write_text(file, self.source).chmod(0o444)  # edits belong in a copy
        return file

    def make(self) -> tuple[Path, Toolchain]:
        """Build the program unless it is built, installing CmdStan if need be."""
        if found := self.find():
            return found
        label = f"Compiling {self.name} with CmdStan"
        if (tools := toolchain.find()) and tools != toolchain.ours():
            try:
                return self._compile(tools, label), tools
            except CmdStanUnavailable:
                pass  # the user's CmdStan passed the quick checks but cannot build
        tools = toolchain.install()
        return self._compile(tools, label), tools

    def _compile(self, tools: Toolchain, label: str) -> Path:
        folder = self._file(cache.own(), tools).parent
        with Bar(label, expected=BUILD_SECONDS) as bar, cache.locked(folder, bar):
            if executable := self._built_with(tools):
                return executable
            file, scratch = self.stan_file(tools), folder / "building"
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            try:
                built = call(
                    "build",
                    bar=bar,
                    stan_file=str(shutil.copyfile(file, scratch / file.name)),
                    optimise=self.optimise,
                    environment=tools.environment,
                )
                return Path(built).replace(file.with_suffix(EXE))
            except JobFailed as error:
                raise CmdStanUnavailable(
                    f"CmdStan could not compile {self.name}. {toolchain.apple_advice()}"
                    "`stan-irt-tutor doctor` checks the installation. The compiler ended with:\n"
                    f"{str(error)[-1500:]}"
                ) from None
            except JobLost as error:
                raise CmdStanUnavailable(
                    f"CmdStan could not compile {self.name}. {error}"
                ) from None
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
