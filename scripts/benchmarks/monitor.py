"""Measure the monitor's delays, false alarms, speed and memory, for results/monitor-cpu.md."""

import copy
import functools
import importlib.metadata
import importlib.util
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import jaxbound as jb
from scripts.benchmarks._timing import Floats, machine, peak_gigabytes, write_report

DELTA, AGE, RUNS, LINES = 0.05, 10**6, 41, 5 * 10**6
CALM_RUNS, CALM_DRAWS = 100, 20_000
HAS_RIVER = importlib.util.find_spec("river") is not None


def zipf(k: int) -> Floats:
    weights = 1 / np.arange(1, k + 1)
    return weights / weights.sum()


SERVICE, RARE = np.array([0.95, 0.045, 0.005]), np.array([0.9, 0.09, 0.009, 0.00099, 0.00001])
# The pmf before and after, and enough draws for nearly every run to alarm.
CHANGES = {
    "A coin goes from 0.5 to 0.6": (np.array([0.5, 0.5]), np.array([0.6, 0.4]), 5000),
    "A crash rate goes from 0.005 to 0.015": (SERVICE, np.array([0.94, 0.045, 0.015]), 15_000),
    "10% of `zipf:10` goes flat": (zipf(10), 0.9 * zipf(10) + 0.01, 40_000),
    "20% of `zipf:50` goes flat": (zipf(50), 0.8 * zipf(50) + 0.004, 10_000),
}


def aged(w: Floats, n: int, is_known: bool, rng: np.random.Generator) -> jb.Monitor:
    """Return a monitor as n calm draws would leave it, by drawing only the totals that it keeps."""
    state = jb.Monitor(w if is_known else None, DELTA).to_state()
    # A window starts up to 11 steps back, and a step is a power of 2 from 4 on.
    steps = 4 << np.arange(n.bit_length() - 2)[:, None]
    times = np.unique([0, n, *(np.maximum(n // steps - np.arange(11), 0) * steps).ravel()])
    totals = rng.multinomial(np.diff(times, prepend=0), w).cumsum(axis=0)
    new = [] if is_known else [*map(str, range(w.size))]
    past = {"times": times.tolist(), "totals": totals.tolist(), "new_symbols": new}
    return jb.Monitor.from_state(state | past)


def streams(v: Floats, n: int, runs: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    return (rng.choice(v.size, n, p=v) for _ in range(runs))


def late_delay(name: str, age: int, is_known: bool, runs: int = RUNS) -> float:
    (w, v, n), rng = CHANGES[name], np.random.default_rng(1)
    ends = (aged(w, age, is_known, rng).update(draws).n for draws in streams(v, n, runs))
    return float(np.median([*ends])) - age


def early_delays(name: str, runs: int = RUNS) -> Floats:
    """Return the median delays of the monitor, and of the sequential test after every draw."""
    w, v, n = CHANGES[name]

    def both(draws: np.ndarray) -> tuple[int, int]:
        end = jb.Monitor(w, DELTA).update(draws).n
        looks = np.eye(w.size)[draws[: 2 * end]].cumsum(axis=0)
        return end, first(jb.sequential_test(looks, w, DELTA).alarm)

    return np.median([*map(both, streams(v, n, runs))], axis=0)


def first(alarms: Any) -> int:
    """Count the draws up to the first alarm, or one more than all of them."""
    return int(np.append(alarms, True).argmax()) + 1


def shiryaev_roberts(w: Floats, v: Floats, draws: np.ndarray, horizon: int) -> np.ndarray:
    """Say after each draw whether Σ over starts of the likelihood ratio is past horizon/δ."""
    gains = np.append(0, np.log(v / w)[draws].cumsum())
    return gains[1:] + np.logaddexp.accumulate(-gains[:-1]) >= np.log(horizon / DELTA)


def adwin_alarms(detector: Any, bits: np.ndarray) -> Iterator[bool]:
    for bit in bits.tolist():
        detector.update(bit)
        yield detector.drift_detected


def new_adwin() -> Any:
    return importlib.import_module("river.drift").ADWIN()


def rivals_delays(name: str) -> list[str]:
    w, v, n = CHANGES[name]
    calm = np.random.default_rng(1).choice(w.size, AGE, p=w)
    # The rule forgets: starts that lie further back add almost nothing to its sum.
    told = [
        first(shiryaev_roberts(w, v, np.append(calm[-n:], draws), 2 * AGE)[n:])
        for draws in streams(v, n, RUNS)
    ]
    if not HAS_RIVER:
        return [f"{np.median(told):,.0f}", "not run"]
    detector = new_adwin()
    false_alarms = sum(adwin_alarms(detector, (v > w)[calm]))
    delays = [
        first([*adwin_alarms(copy.deepcopy(detector), (v > w)[draws])])
        for draws in streams(v, n, RUNS)
    ]
    adwin = f"{np.median(delays):,.0f}" if np.median(delays) <= n else f"over {n:,}"
    return [f"{np.median(told):,.0f}", f"{adwin} ({false_alarms})"]


def delay_rows() -> Iterator[str]:
    for name in CHANGES:
        ways = (AGE, True), (AGE, False), (1000 * AGE, True)
        ours = [f"{late_delay(name, *way):,.0f}" for way in ways]
        yield f"| {name} | {' | '.join([*ours, *rivals_delays(name)])} |"


def early_rows() -> Iterator[str]:
    for name, (w, _, _) in CHANGES.items():
        ours, plain = early_delays(name, 5 * RUNS if w.size < 10 else RUNS)
        yield f"| {name} | {ours:,.0f} | {plain:,.0f} | {ours / plain:.2f} |"


def calm_rows() -> Iterator[str]:
    rng, coin = np.random.default_rng(1), np.array([0.5, 0.5])
    for name, w in {"A coin": coin, "Rates down to 1e-5": RARE, "`zipf:10`": zipf(10)}.items():
        v, alarms = 0.9 * w + 0.1 * (np.arange(w.size) == w.size - 1), []
        for draws in streams(w, CALM_DRAWS, CALM_RUNS):
            ways: Any = {"w": w}, {"reference": rng.multinomial(50, w)}, {}
            ours = [jb.Monitor(delta=DELTA, **way).update(draws).alarm for way in ways]
            adwin = HAS_RIVER and any(adwin_alarms(new_adwin(), draws == 0))
            alarms.append([*ours, shiryaev_roberts(w, v, draws, CALM_DRAWS).any(), adwin])
        *cells, last = map(str, np.array(alarms).sum(axis=0))
        yield f"| {name} | {' | '.join(cells)} | {last if HAS_RIVER else 'not run'} |"


def follow(w: Floats, n: int, is_known: bool, piece: int = 10**5) -> jb.Monitor:
    # So small a δ lets every run reach the end.
    monitor = jb.Monitor(w if is_known else None, 1e-6)
    for draws in streams(w, piece, n // piece):
        monitor.update(draws)
    assert monitor.update([]).n == n
    return monitor


def speed_rows() -> Iterator[str]:
    for k, n, piece in (
        (10, 10**6, 10**5),
        (10, 2000, 1),
        (1000, 10**5, 10**5),
        (20_000, 10**5, 10**5),
    ):
        rates = []
        for is_known in (True, False):
            start = time.process_time()
            follow(zipf(k), n, is_known, piece)
            rates.append(f"{n / (time.process_time() - start):,.0f}")
        yield f"| `zipf:{k}` | {piece:,} | {' | '.join(rates)} |"


def watch_rate(folder: Path) -> float:
    words = np.array([f"symbol{i}" for i in range(10)], object)
    (pmf := folder / "pmf.csv").write_text("symbol,weight\n" + ",1\n".join([*words, ""]))
    lines = np.random.default_rng(0).choice(words, LINES)
    (log := folder / "log.txt").write_text("\n".join([*lines, ""]))
    command = [sys.executable, "-m", "jaxbound", "watch", log, "--delta=1e-6", f"--against={pmf}"]
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, capture_output=True)  # type: ignore[arg-type]
    return LINES / (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start)


def save_after(n: int, path: Path) -> None:
    path.write_text(json.dumps(follow(zipf(10), n, is_known=False).to_state()))


def memory_rows(path: Path) -> Iterator[str]:
    for n in (10**6, 10**7, 10**8):
        peak = peak_gigabytes(functools.partial(save_after, n, path))
        kept = np.size(json.loads(path.read_text())["totals"])
        per_log = kept / (10 * np.log(n))
        yield f"| {n:,} | {kept:,} | {per_log:.1f} | {path.stat().st_size:,} | {1000 * peak:.0f} |"


def main() -> None:
    delays, early, calm = [*delay_rows()], [*early_rows()], [*calm_rows()]
    with tempfile.TemporaryDirectory() as folder:
        memory, rate = [*memory_rows(Path(folder) / "state.json")], watch_rate(Path(folder))
    river = f", and river {importlib.metadata.version('river')}" if HAS_RIVER else ""
    lines = [
        "# The monitor",
        "",
        f"Measured by `scripts/benchmarks/monitor.py` {machine()}{river}. δ is {DELTA}.",
        "",
        "## Median draws to an alarm, after a late change",
        "",
        f"Every rule sees the same {RUNS} changed streams. The change comes after 1e6 calm draws,",
        "or 1e9, of which only the totals that the monitor keeps are simulated. Shiryaev–Roberts",
        "is told both pmfs, and that the change comes by 2e6. ADWIN has its default settings and",
        "takes one number, so it is told whether each draw is of a symbol that rises. It promises",
        "no risk for ever. In brackets are its false alarms in the calm draws.",
        "",
        "| Change | w known | w unknown | w known, after 1e9 | Shiryaev–Roberts | ADWIN |",
        "|---|---|---|---|---|---|",
        *delays,
        "",
        "## Median draws to an alarm, with a change at the start",
        "",
        "| Change | The monitor | `sequential_test` after every draw | Ratio |",
        "|---|---|---|---|",
        *early,
        "",
        "## False alarms",
        "",
        f"These are the streams that alarm, of {CALM_RUNS} calm ones of {CALM_DRAWS:,} draws. The",
        "monitor's risk holds for ever. That of Shiryaev–Roberts, which looks for 10% more of",
        "the last symbol, holds only for this length. ADWIN follows the first symbol's share.",
        "",
        "| w | w known | A reference of 50 | No reference | Shiryaev–Roberts | ADWIN |",
        "|---|---|---|---|---|---|",
        *calm,
        "",
        "## Draws a second of processor time",
        "",
        f"`jaxbound watch --against` reads {LINES:,} words with k = 10 at {rate:,.0f} lines a",
        "second, its start included. The table is of `Monitor.update`, and includes the drawing.",
        "",
        "| w | Draws a call | w known | w unknown |",
        "|---|---|---|---|",
        *speed_rows(),
        "",
        "## Memory at k = 10",
        "",
        "| N | Counts kept | Over k·ln N | Bytes of the state as JSON | Peak MB of the process |",
        "|---|---|---|---|---|",
        *memory,
    ]
    write_report("monitor-cpu", lines)


if __name__ == "__main__":
    main()
