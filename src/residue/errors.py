"""The error for faults that the user can mend."""


class ResidueError(Exception):
    """Its message names the cause, and is shown without a traceback."""


def first_line(error: BaseException | None) -> str:
    """Another library's message, cut down to go inside one of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
