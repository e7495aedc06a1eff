"""Run every script in scripts/figures, each of which writes a figure and its data.

    python3 scripts/bootstrap.py scripts.redraw [FOLDER]

The folder is results/ unless another is given.
"""

import subprocess
import sys
import time
from pathlib import Path

for script in sorted(Path(__file__).with_name("figures").glob("[!_]*.py")):
    began = time.perf_counter()
    if subprocess.call([sys.executable, script, *sys.argv[1:]]):
        sys.exit(f"{script.name} failed")
    print(f"{script.stem}: {time.perf_counter() - began:.0f} s", flush=True)
