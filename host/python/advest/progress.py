"""Shows the library's messages, with a count of a slow simulator's calls after its progress bar."""

import sys
import time

ERASE_LINE = "\r\033[K"
QUIET_SECONDS = 1.0


def duration_text(seconds: int) -> str:
    if seconds < 60:
        return f"{seconds} s"
    if seconds < 3600:
        return f"{seconds // 60} min {seconds % 60} s"
    return f"{seconds // 3600} h {seconds % 3600 // 60} min"


class Display:
    def __init__(self, shows_progress: bool) -> None:
        self.shows_progress = shows_progress
        self._began = self._drawn = time.monotonic()
        self._bar = ""  # The library's unfinished line.
        self._has_count = False

    def is_due(self) -> bool:
        return time.monotonic() - self._drawn >= 0.1

    def show(self, messages: str, call_count: int | None = None) -> None:
        self._drawn = time.monotonic()
        text = (ERASE_LINE + self._bar if self._has_count else "") + messages
        self._bar = (self._bar + messages).rpartition("\n")[2].rpartition(ERASE_LINE)[2]
        seconds = self._drawn - self._began
        self._has_count = self.shows_progress and bool(call_count) and seconds >= QUIET_SECONDS
        if self._has_count:
            text += f"{ERASE_LINE}{self._bar}{'  ' if self._bar else ''}"
            text += f"{call_count:,} calls of the simulator in {duration_text(int(seconds))}"
        if text:
            print(text, end="", file=sys.stderr, flush=True)
