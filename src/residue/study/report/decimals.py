"""Numbers as tables print them."""

import math

from residue.study.report.results import Value

MOST = 3


def with_interval(found: Value) -> str:
    """As far as the first digit of the interval's half-width, since later digits are noise.

    Shares keep the two decimals that the paper gives them. An end that is not 0 never shows as 0.
    """
    if found.value is None:
        return ""
    if found.low is None or found.high is None:
        return f"{found.value:z.{MOST}f}"
    half, least = (found.high - found.low) / 2, 2 if abs(found.value) < 1.5 else 0
    places = min(MOST, max(least, -math.floor(math.log10(half)) if half > 0 else MOST))
    if any(end and not round(end, places) for end in (found.low, found.high)):
        places = min(MOST, places + 1)
    return f"{found.value:z.{places}f} [{found.low:z.{places}f}, {found.high:z.{places}f}]"


def as_reported(number: float) -> str:
    """The paper's numbers have two decimals or three, and its large ones have one."""
    if isinstance(number, int):
        return f"{number:,}"
    return f"{number:.3f}".removesuffix("0") if number < 10 else f"{number:.1f}"
