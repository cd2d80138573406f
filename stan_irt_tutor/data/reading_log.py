"""The account that reading gives of itself."""

from dataclasses import dataclass, field


@dataclass
class ReadingLog:
    """Everything that was done to the data, and the part of it that every fit should repeat."""

    everything: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def tell(self, text: str) -> None:
        """Record what was asked for, or could not have been otherwise."""
        self.everything.append(text)

    def remark(self, text: str) -> None:
        """Record a guess, a doubt, or something that was set aside unasked."""
        self.everything.append(text)
        self.remarks.append(text)
