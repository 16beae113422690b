"""The error for faults that the user can mend, and the note for figures that cannot exist."""

# A note that starts so excuses its figure from any verdict.
NOT_APPLICABLE = "n/a"


class ResidueError(Exception):
    """Its message names the cause, and is shown without a traceback."""


def first_line(error: BaseException | None) -> str:
    """Another library's message, cut down to go inside one of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
