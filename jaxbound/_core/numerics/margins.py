"""Every rounding margin. docs/proofs/rounding.md and docs/proofs/bracket.md derive them.

An ERROR bounds a relative error, and a MARGIN is what a result is moved by. A small multiple of
ROUNDOFF beside a formula counts its operations. The certificates' checkers use none of these.
"""

ROUNDOFF = 2.0**-53
TERM_ERROR = 2.0**-36  # One φ, ln r_n, or term of a statistic.
NORMALISING_ERROR = 2.0**-51  # w/Σw, for each symbol in the sum.
SIMPLIFYING_ERROR = 2.0**-47  # In √(Σφ/N), where weights are taken for the fractions they round.
NODE_MEAN_ERROR = 2.0**-44  # A sum of at most 200 terms, one for each level of a tree.
COEFFICIENT_ERROR = 2.0**-32  # One term of a Fourier series.
ROTATION_ERROR = 128 * ROUNDOFF  # One exp(2πi·turns), and one product by it.
ANGLE_ERROR = 2.0**-42  # An arctangent that is checked, in radians.
FFT_ERROR = 16 * ROUNDOFF  # Assumed of an FFT of length L, times log₂L, in the 2-norm.
NARROW_ROUNDOFF = 2.0**-24  # Of float32, and then the same two in complex64.
NARROW_ROTATION_ERROR, NARROW_FFT_ERROR = 40 * NARROW_ROUNDOFF, 8 * NARROW_ROUNDOFF
ANCHOR_ERROR = 2.0**-44  # The anchor of a cell of the stage `cells`.
SPECTRUM_ERROR = 2.0**-30  # A sum of up to 2^22 nodes, times powers of rotations up to 2^17.
NORM_ERROR = 2.0**-27  # A sum of up to 2^25 moduli, its power, and the modulus of a χ² moment.

HARDENING_MARGIN = 2.0**-30  # 2^23 roundings, where hardening needs under 2^19.
LATTICE_MARGIN = 2.0**-20  # The part of a step by which a term may be above its lattice point.
SHARE_MARGIN = 2.0**-40  # Keeps the exact sum of a symbol's stored shares at most 1.
STATISTIC_MARGIN = 2.0**-32  # On √ξ: the sum of the computed φ, with its merged atoms.
COUPLING_MARGIN = 2.0**-30  # The coupling's means, blur and √t.
CHI_SQUARED_MARGIN = 2.0**-42  # The logarithm of a χ² tail, for the size of its terms.
MASS_MARGIN = 2.0**-40  # The logarithm of a binomial probability, for 1 plus its φ.
SCORE_MARGIN = 2.0**-30  # A binomial tail that is summed as an integral, and its normal score.
WINDOW_RISK_MARGIN = 2.0**-20  # The logarithm of the sum of the windows' risks.
LOG_MARGIN = 2.0**-44  # The few operations that made a logarithm.
EXP_MARGIN = 2.0**-50  # One exponential.
LONG_SUM_MARGIN = 2.0**-35  # A sum of 100,000 terms of one sign.
TESTED_SUM_MARGIN = 2.0**-32  # The same for the 2^20 symbols of a test.
TIES_MARGIN = 2.0**-24  # The exact ties' probability: up to 2^24 terms at each of 20 levels.
PUBLISHED_MARGIN = 2.0**-44  # A published formula.
RENYI_MARGIN = 2.0**-42  # On each side of the logarithm that turns S/N into Rényi's divergence.
PAPER_MARGIN = 2.0**-42  # Each term of Theorem V.1.
QUOTIENT_MARGIN = 2.0**-40  # t/ξ, before it is rounded up to a number of draws.
SPREADSHEET_MARGIN = 1e-14  # Twice the most that rounding to 15 digits takes away.

# These serve float32 too, so they count steps of the precision in use: 2^-23, or 2^-52.
MOMENT_STEPS = 32  # Relative: a logarithm, and the few sums of one sign that make a moment or a t.
LOG_STEPS = 4  # Absolute: a logarithm whose argument is rounded.
# In float32 alone. JAX's table of accuracy gives a TPU 4030 and 198 ulp for these.
DEVICE_LOG_STEPS, DEVICE_QUOTIENT_STEPS = 4096, 256

# These are absolute. XLA flushes subnormals, so a rarer symbol than the first is "too rare".
LEAST_PROBABILITY = 2.0**-1000
TOO_RARE_MARGIN = 2.0**-500  # The means of such symbols, which are up to 2^-600.
UNDERFLOW_MARGIN = 1e-300  # A product that may have underflowed.
SUBNORMAL_MARGIN = 1e-310  # 2^20 probabilities that may be subnormal.
RESOLUTION = 2.0**-64  # The margins alone can give so large a radius, so it is not told from 0.
