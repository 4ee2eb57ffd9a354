"""The `advest` command."""

import ctypes
import importlib.machinery
import importlib.util
import os
import signal
import sys


def engine_path() -> str | None:
    """Finds the extension module without importing the package, which takes far longer."""
    package = importlib.util.find_spec("advest")
    folders = package.submodule_search_locations if package else None
    core = importlib.machinery.PathFinder.find_spec("_core", folders or [])
    if core is None:
        sys.exit("advest: the package's extension module is missing; install it again")
    return core.origin


def main() -> None:
    # As any program does; Python's own handlers would wait for the command to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    words = (ctypes.c_char_p * len(sys.argv))(*map(os.fsencode, sys.argv))
    # The program is linked into the extension module, so the wheel holds the engine only once.
    sys.exit(ctypes.CDLL(engine_path()).advest_main(len(words), words))


if __name__ == "__main__":
    main()
