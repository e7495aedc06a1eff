"""A stored format, and the steps that bring any earlier version of it up to date."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Format(NamedTuple):
    """To make a new version, add a step to `upgrades`, and a fixture to tests/stored.

    Attributes:
        upgrades: The first turns the JSON of version 1 into that of version 2, and so on.
    """

    name: str
    upgrades: list[Callable[[dict[str, Any]], dict[str, Any]]]

    @property
    def version(self) -> int:
        return 1 + len(self.upgrades)

    def header(self) -> dict[str, Any]:
        return {"format": self.name, "version": self.version}

    def upgraded(self, fields: Any) -> dict[str, Any]:
        """Return stored JSON as this version would have written it, or raise ValueError."""
        if not isinstance(fields, dict) or fields.get("format") != self.name:
            raise ValueError(f"its format is not {self.name!r}")
        if type(version := fields["version"]) is not int:
            raise ValueError("version must be a number, and whole")
        if not 1 <= version <= self.version:
            newest = f"this jaxbound reads {self.version}"
            raise ValueError(f"it has format version {version}, and {newest}")
        for upgrade in self.upgrades[version - 1 :]:
            fields = upgrade(fields)
        return fields | self.header()
