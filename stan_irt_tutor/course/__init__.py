"""The course's machinery: checking Stan, exercises, the %%stan magic and the launcher."""

from .exercise_types import Choice, Function, Number, Stan

__all__ = ["Choice", "Function", "Number", "Stan"]
