"""The largest and least input that is accepted. docs/limits.md lists them."""

MAX_SYMBOLS = 100_000
MAX_DRAWS = 10**15
MIN_DELTA = 1e-300
MAX_ROWS = 10**8
MAX_CELLS = 128
SUM_RANGE = (1e-100, 1e300)
