"""The name and the version with which a stored file begins."""

from typing import Any, NamedTuple


class Format(NamedTuple):
    """To make a new version, raise `version`, and add a fixture to tests/stored.

    The file's reader must go on reading every earlier version.
    """

    name: str
    version: int

    def header(self) -> dict[str, Any]:
        return {"format": self.name, "version": self.version}

    def checked(self, fields: Any) -> dict[str, Any]:
        """Return stored JSON, or raise ValueError if it is of another format or a later version."""
        if not isinstance(fields, dict) or fields.get("format") != self.name:
            raise ValueError(f"its format is not {self.name!r}")
        if type(version := fields["version"]) is not int:
            raise ValueError("version must be a number, and whole")
        if not 1 <= version <= self.version:
            newest = f"this jaxbound reads {self.version}"
            raise ValueError(f"it has format version {version}, and {newest}")
        return fields
