"""Ruff bans the private imports. This covers what it cannot see."""

from pathlib import Path

import jaxbound


def test_no_source_reads_the_files_of_linux_s_kernel():
    sources = Path(jaxbound.__file__).parent.rglob("*.py")
    assert not [path for path in sources if b"/proc/" in path.read_bytes()]
