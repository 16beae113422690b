"""How a process's threads wait for one another."""

import os


def wait_without_spinning() -> None:
    """For processes that have yet to import PyTorch: this one, or those that it starts.

    OpenMP's threads otherwise spin after each operation, and on a busy machine they so take the
    core from the very thread that they wait for.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
