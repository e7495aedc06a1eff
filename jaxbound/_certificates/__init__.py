"""The format of certificates, and for each kind a parser and a checker. No JAX, and no tuner.

A kind's evidence is under its name, in the JSON and on `Certificate`. Its checker is the function
`check` of the module `check_<kind>`, which alone needs python-flint.
"""

from typing import Any

from jaxbound._certificates import cover, sharp
from jaxbound._core.formats import Format

FORMAT = Format("jaxbound-certificate", version=1)
# From the evidence's JSON and k. The kind "trivial" has none.
PARSERS: dict[str, Any] = {"cover": cover.parse, "sharp": sharp.parse}
