"""A sweep's folder: a manifest, chunks that are written once, and a table of all the rows."""

import contextlib
import hashlib
import importlib.util
import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import pandas as pd

from jaxbound import __version__
from jaxbound._core.errors import InputError, OutputError, log
from jaxbound._core.formats import Format
from jaxbound._sweep.chunk import Packed, Span, as_frame, decode
from jaxbound._write.output import DRAFTS, Draft, make_folder, write_whole

FORMAT = Format("jaxbound-sweep", version=2)
RESULTS = {"csv": "results.csv", "parquet": "results.parquet"}
_MANIFEST, _CHUNKS, _LOCK = "manifest.json", "chunks", ".jaxbound.lock"
_CHUNK_NAME = re.compile(r"(\d{9})-(\d{9})-\w+\.npz")


class Folder:
    """A stored sweep, finished or not."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.manifest = _read_manifest(self.path)
        self.rows: int = self.manifest["inputs"]["rows"]
        # A chunk's name ties it to the manifest, so one that strays here is never read.
        identity = json.dumps([self.manifest["inputs"], self.manifest["settings"]], sort_keys=True)
        self._ending = f"-{hashlib.sha256(identity.encode()).hexdigest()[:12]}.npz"

    def spans(self) -> list[Span]:
        """Return the stored chunks, in order."""
        files = (self.path / _CHUNKS).glob(f"*{self._ending}")
        found = (_CHUNK_NAME.fullmatch(file.name) for file in files)
        spans = sorted(Span(int(name[1]), int(name[2])) for name in found if name)
        edges = self._edges(spans)
        if edges != sorted(edges):
            raise InputError(f"{str(self.path)!r} has chunks that overlap; delete one of each pair")
        return spans

    def missing(self) -> list[Span]:
        edges = self._edges(self.spans())
        return [Span(*gap) for gap in zip(edges[::2], edges[1::2], strict=True) if gap[0] < gap[1]]

    def read(self, span: Span) -> Packed:
        file = self._file(span)
        try:
            chunk = decode(file.read_bytes())
            if chunk.rows != span.stop - span.start:
                raise ValueError("it has the wrong number of rows")
        except (ValueError, OSError) as error:
            remedy = "run the sweep again to replace it"
            raise InputError(f"{str(file)!r} is damaged ({error}); {remedy}") from None
        return chunk

    def as_frame(self) -> pd.DataFrame:
        spans, index = self.spans(), None
        if not spans:
            raise InputError(f"{str(self.path)!r} has no rows yet")
        if self.missing():
            index = np.concatenate([np.arange(*span) for span in spans])
            log.warning("the sweep is unfinished: it has %d of %d rows", index.size, self.rows)
        return as_frame(map(self.read, spans), index)

    def write(self, span: Span, data: bytes) -> None:
        write_whole(self._file(span), data)

    @contextlib.contextmanager
    def table(self, format: str) -> Iterator[Callable[[Packed], None]]:
        """Give a function that takes every chunk in order, and then publish the table of results.

        A file of that name is never replaced, since the user may have added to it.
        """
        path = self.path / RESULTS[format]
        if path.exists():
            yield lambda chunk: None
            self._require_unchanged(path.exists())
            return
        # Only Parquet needs pyarrow.
        if format == "parquet":
            from jaxbound._sweep.parquet import appending
        else:
            from jaxbound._sweep.spreadsheet import appending
        with Draft(path) as draft:
            with appending(draft) as append:
                yield append
            self._require_unchanged()
            if not path.exists():
                draft.publish()

    def _require_unchanged(self, has_table: bool = True) -> None:
        if not has_table or self.missing() or _read_manifest(self.path) != self.manifest:
            raise InputError(f"{str(self.path)!r} was changed while the sweep ran; run it again")

    def _edges(self, spans: list[Span]) -> list[int]:
        return [0, *(edge for span in spans for edge in span), self.rows]

    def _file(self, span: Span) -> Path:
        return self.path / _CHUNKS / f"{span.start:09}-{span.stop:09}{self._ending}"


@contextlib.contextmanager
def claimed(path: Path, identity: dict[str, Any], hardware: str) -> Iterator[Folder]:
    """Make the folder of the sweep with these inputs and settings, or reopen it, and lock it."""
    # Once so that a refused folder is not touched, and once more under the lock.
    _require_own(path, identity)
    with contextlib.ExitStack() as stack:
        try:
            make_folder(path)
            stack.enter_context(filelock.FileLock(path / _LOCK, timeout=0))
            if not _require_own(path, identity):
                origin = {"package_version": __version__, "started_on": hardware}
                text = json.dumps(_header(identity) | origin | identity, indent=1, allow_nan=False)
                write_whole(path / _MANIFEST, f"{text}\n".encode())
            make_folder(path / _CHUNKS)
            for draft in [*path.glob(DRAFTS), *(path / _CHUNKS).glob(DRAFTS)]:
                draft.unlink()
        except filelock.Timeout:
            remedy = f"if none is, delete {_LOCK} there"
            raise InputError(f"another run is writing to {str(path)!r}; {remedy}") from None
        except OSError as error:
            raise OutputError(f"cannot use {str(path)!r}: {error.strerror or error}") from None
        folder = Folder(path)
        if (first := folder.manifest.get("package_version")) != __version__ and folder.missing():
            log.warning("jaxbound %r began this sweep, and %s goes on with it", first, __version__)
        yield folder


def _header(identity: dict[str, Any]) -> dict[str, Any]:
    """A reader of version 1 takes every radius for KL's, so only a sweep of KL may say 1."""
    return FORMAT._replace(version=2 if "statistic" in identity["inputs"] else 1).header()


def check_format(format: Any, has_folder: bool) -> None:
    if not (isinstance(format, str) and format in RESULTS):
        raise InputError(f"format must be {' or '.join(RESULTS)}, not {format!r}")
    if format != "csv" and not has_folder:
        raise InputError(f"the format {format} needs out, the folder to write it in")
    if format == "parquet" and not importlib.util.find_spec("pyarrow"):
        raise InputError("the format parquet needs pyarrow; run: pip install pyarrow")


def inputs_of(path: Any) -> dict[str, Any]:
    """Return the methods and the digest of the sweep that is stored here, if one is."""
    # Whatever is wrong with the folder is reported when it is claimed.
    with contextlib.suppress(ValueError, KeyError, TypeError):
        inputs = _read_manifest(Path(os.path.expanduser(path)))["inputs"]
        return {"method": list(inputs["method"]) or [""], "sha256": inputs["sha256"]}
    return {}


def _require_own(path: Path, identity: dict[str, Any]) -> bool:
    """Say whether the folder holds this sweep already. Refuse it if it holds something else."""
    name = repr(str(path))
    if os.path.exists(path) and not os.path.isdir(path):
        raise InputError(f"{name} is not a folder")
    if not os.path.lexists(path / _MANIFEST):
        for own in (*RESULTS.values(), _CHUNKS):
            if os.path.lexists(path / own):
                raise InputError(f"{name} has a {own} that is not this sweep's; use another folder")
        return False
    stored = _read_manifest(path)
    pairs = ((identity[part], stored[part]) for part in identity)
    differing = [key for new, old in pairs for key in new | old if new.get(key) != old.get(key)]
    if differing:
        named = ", ".join(key for key in differing if key != "sha256") or "the values of its inputs"
        remedy = "use another folder"
        raise InputError(f"{name} holds another sweep, which differs in {named}; {remedy}")
    return True


def _read_manifest(path: Path) -> dict[str, Any]:
    name = repr(str(path))
    try:
        manifest = FORMAT.checked(json.loads((path / _MANIFEST).read_bytes()))
        match manifest:
            case {"inputs": {"rows": int()}, "settings": dict()}:
                return manifest
        raise ValueError("it has no rows, or no settings")
    except OSError as error:
        raise InputError(f"{name} holds no sweep: {_MANIFEST}: {error.strerror}") from None
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{name} has a {_MANIFEST} that is not JSON: {error}") from None
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{name} has a {_MANIFEST} that is not a sweep's: {error}") from None
