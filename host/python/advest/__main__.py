"""The `advest` command."""

import ctypes
import os
import signal
import sys

from advest import _core


def main() -> None:
    # As any program does; Python's own handlers would wait for the command to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    words = (ctypes.c_char_p * len(sys.argv))(*map(os.fsencode, sys.argv))
    # The program is linked into the extension module, so the wheel holds the engine only once.
    sys.exit(ctypes.CDLL(_core.__file__).advest_main(len(words), words))


if __name__ == "__main__":
    main()
