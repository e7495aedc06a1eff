"""The runner pads and joins batches, and keeps few of the programs that it compiles."""

import gc
import weakref

import numpy as np
import pytest

from jaxbound._execution import runner
from jaxbound._execution.hardware import Hardware, RowSize
from jaxbound._execution.rows import Rows, in_groups

MANY = runner.PROGRAMS_PER_KERNEL + 3


def scaled(row, factor):
    return {"total": factor * row.sum(), "row": row}


def run(rows, factor, group=None, **options):
    group = group or Hardware.for_one_call(MANY).exact
    return runner.run(scaled, (factor,), rows, group, RowSize(rows.shape[1]), **options)


@pytest.mark.parametrize(("batch_rows", "reports"), [(None, [7]), (1, [1] * 7), (4, [4, 3])])
def test_any_batch_gives_each_row_its_own_answer(batch_rows, reports):
    rows, heard = np.arange(21.0).reshape(7, 3), []
    found = run(rows, 2, Hardware.for_one_call(MANY, batch_rows).exact, advance=heard.append)
    assert found["total"].tolist() == (2 * rows.sum(axis=1)).tolist()
    assert np.array_equal(found["row"], rows)
    assert heard == reports


def test_groups_come_back_in_order_and_padded():
    _, rows = Rows.of(np.ones(2), n=np.array([5.0, 6, 7]), delta=np.array(0.1))
    found = in_groups(lambda some, size: {"n": np.tile(some.n, (size, 1)).T}, rows, [2, 1, 2])
    assert np.array_equal(found["n"], [[5, 5], [6, np.nan], [7, 7]], equal_nan=True)


@pytest.fixture
def small_heap():
    """Spare the collector all that earlier tests have left."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.parametrize("fresh", ["setting", "shape"])
def test_old_programs_are_freed(fresh, small_heap):
    programs = []
    for index in range(MANY):
        group = Hardware.for_one_call(MANY).exact
        width, factor = (20 + index, 1) if fresh == "shape" else (2, 10 + index)
        run(np.ones((1, width)), factor, group)
        programs += [weakref.ref(program) for program in group.programs.values()]
    gc.collect()
    assert [program() is None for program in programs] == [True] * 3 + [False] * (MANY - 3)


def test_a_running_sweep_keeps_all_of_its_programs(compilations):
    group, counts = Hardware.of(None, 2, 3).exact, []
    for _ in range(2):
        for index in range(MANY):
            assert list(run(np.ones((3, 2)), 100 + index, group, kept=("total",))) == ["total"]
        counts.append(len(compilations))
    assert MANY <= counts[0] == counts[1]
