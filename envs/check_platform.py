"""Say in one line why the pins cannot install here. This must run on any Python 3."""

import platform
import sys


def numbers(version):
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


def problem():
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        return "a Python from 3.11 to 3.14: try make PYTHON=python3.11"
    if platform.system() == "Darwin":
        if platform.machine() != "arm64" or numbers(platform.mac_ver()[0]) < (14,):
            return "Apple silicon and macOS 14 or later on a Mac, as PyTorch does"
    elif platform.libc_ver()[0] != "glibc" or numbers(platform.libc_ver()[1]) < (2, 28):
        return "Linux with glibc 2.28 or later, as PyTorch does: try a container"
    return None


if __name__ == "__main__" and problem():
    sys.exit("Residue's pinned packages need " + problem())
