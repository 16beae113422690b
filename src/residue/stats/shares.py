"""A share with its interval, as the commands print it."""

from statistics import NormalDist


def share(count: int, total: int) -> str:
    """The interval is Wilson's. SciPy has it too, but takes most of a second to import."""
    if not total:
        return "none"
    z = NormalDist().inv_cdf(0.975)
    middle = (count + z**2 / 2) / (total + z**2)
    half = z * (count * (total - count) / total + z**2 / 4) ** 0.5 / (total + z**2)
    low, high = max(0, middle - half), middle + half
    return f"{count / total:.1%} ({count} of {total}; 95% interval {low:.1%} to {high:.1%})"
