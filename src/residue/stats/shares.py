"""A share with its interval, as the commands print it."""


def share(count: int, total: int) -> str:
    from scipy.stats import binomtest

    if not total:
        return "none"
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count / total:.1%} ({count} of {total}; 95% interval {low:.1%} to {high:.1%})"
