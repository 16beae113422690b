"""A share with its interval, as the commands print it."""


def share(count: int, total: int) -> str:
    """The interval is Wilson's."""
    if not total:
        return "none"
    from scipy.stats import binomtest

    low, high = binomtest(int(count), int(total)).proportion_ci(method="wilson")
    return f"{count / total:.1%} ({count} of {total}; 95% interval {low:.1%} to {high:.1%})"
