"""Tell a program that may never end from one that is only large, and ration each."""

import re

from .explain import StanError, error_at
from .limits import GB, Allowance
from .settings import Settings
from .source import Source, closing

# The embedded engine unrolls loops. A looped 3PL of 82,000 responses takes it 0.5 GB and 2 s.
PREPARING_MEMORY = 1 * GB
MEMORY_PER_CHARACTER = 100  # of the data's JSON; a vectorised program takes about 35 bytes
LARGE_SECONDS = 60  # by now CmdStan would have compiled the program
ENDLESS_SECONDS = 10
ITERATION_SECONDS = 30  # for one iteration of at most 1,023 gradients; most take under a second


def open_ended(source: Source) -> list[int]:
    """The lines with a `while`, or with a function that calls itself. All else must end."""
    code = source.code
    places = [found.start() for found in re.finditer(r"\bwhile\s*\(", code)]
    for name in source.functions:
        for head in re.finditer(rf"\b{name}\s*\([^{{}};]*\)\s*\{{", code):
            body = code[head.end() : closing(code, head.end() - 1)]
            if head.start() < source.blocks["functions"].end and re.search(rf"\b{name}\s*\(", body):
                places.append(head.start())
    return sorted({code.count("\n", 0, place) + 1 for place in places})


def preparing(source: Source, data: str) -> Allowance:
    """What the embedded engine may take to prepare a program and run it once."""
    memory = PREPARING_MEMORY + MEMORY_PER_CHARACTER * len(data)
    return Allowance(memory, ENDLESS_SECONDS if open_ended(source) else LARGE_SECONDS)


def iterating(source: Source, data: str, run: Settings, engine: str) -> Allowance:
    """What an open-ended program may take between one iteration and the next."""
    copies = run.chains if engine == "embedded" else 1  # CmdStan's chains hold no unrolled loops
    longer = max(2.0 ** (run.max_depth - Settings.max_depth), 1)
    return Allowance(copies * preparing(source, data).memory, longer * ITERATION_SECONDS)


def endless(source: Source, used: str, otherwise: str) -> StanError:
    """The error for an open-ended program that was stopped. `otherwise` is for a sound one."""
    first, *others = open_ended(source)
    elsewhere = f" Look at line {', '.join(map(str, others))} too." if others else ""
    message = (
        f"Stan was stopped after it took {used} without getting any further. This may be an "
        f"endless loop: check that something inside it makes it stop.{elsewhere} If it does end, "
        f"{otherwise}."
    )
    return error_at(source.text, message, first)
