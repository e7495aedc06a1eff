"""The largest and least input that is accepted. docs/reference/limits.md lists them."""

MAX_SYMBOLS = 100_000
# Of a test in Python, which does not count those of weight 0.
MAX_TESTED_SYMBOLS = 2**20
# Of one long table.
MAX_GROUPS = 100
MAX_DRAWS = 10**15
MIN_DELTA = 1e-300
MAX_ROWS = 10**8
MAX_OBSERVATIONS = 2**25
MAX_CELLS = 128
# The rows that a table's chain tests, over all strata.
MAX_LINKS = 2048
# Past so many draws, rounding would widen the bracket of a trend beyond use.
MAX_TREND_DRAWS = 10**11
# Of a table whose independence is tested: its cells in all strata, and the rows that are paired.
MAX_TABLE_CELLS, MAX_PAIRED_ROWS = 2**22, 20
# Of Rényi's divergence.
ORDER_RANGE = (1e-9, 256.0)
SUM_RANGE = (1e-100, 1e300)
# Of a plan of the stage `sharp`. So many points take a CPU about 3 seconds.
MAX_FREQUENCIES, MAX_FFT_LENGTH, MAX_FFT_POINTS = 512, 2**14, 2**28
# Of checking its series, times a factor for δ: at most, at first, and more for each symbol.
# In a survey of 900 of the tuner's plans, none took a third of it.
MAX_SERIES_WORK, FIRST_SERIES_WORK, SERIES_WORK_A_SYMBOL = 2**20, 2**17, 2**11
MAX_OUTCOMES = 2**14
# On its lattice: the points, the draws that may miss the commonest symbol, and the symbols.
LATTICE_POINTS, MAX_STRAYS, MAX_LATTICE_SYMBOLS = 2048, 15, 2**13
# Each α of a sequential test's prior, and the characters in a line of a stream.
PRIOR_RANGE = (1e-100, 1e15)
MAX_LINE = 2**16
# The files that the state of a stream remembers.
MAX_BOOKMARKS = 10_000
