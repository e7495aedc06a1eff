"""Input is checked once, here, on the host. Each failure is a ValueError of one line."""

from jaxbound._data.numbers import (
    as_floats,
    broadcast_rows,
    check_batch,
    check_size,
    checked_delta,
    checked_fraction,
    checked_horizon,
    checked_k,
    checked_n,
    checked_positive,
    checked_whole,
    checked_xi,
    require_subnormals,
)
from jaxbound._data.options import (
    check_cover_settings,
    check_setting,
    checked_method,
    checked_work_limits,
    most_cells,
)
from jaxbound._data.weights import checked_pmf, named_counts, named_pmf, named_reals, with_unseen
