"""Keeps the benchmark's results as they come, whatever happens to its later parts."""

import json
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.report import Table


def replace_text(path: Path, text: str) -> None:
    """In one step, so that a kill leaves a whole file."""
    if path.exists() and not path.is_file():  # A pipe or a terminal.
        path.write_text(text)
        return
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(text)
    partial.replace(path)


class Record:
    def __init__(
        self, hardware: str, json_file: Path | None, markdown_file: Path | None, *, append: bool
    ) -> None:
        def earlier(path: Path | None) -> str:
            return path.read_text() if append and path and path.exists() else ""

        self.json_file, self.markdown_file = json_file, markdown_file
        self.earlier_figures = json.loads(earlier(json_file) or "{}") | {"hardware": hardware}
        self.earlier_text = earlier(markdown_file)
        self.tables: dict[str, Table] = {}
        self.failures: list[str] = []

    @contextmanager
    def surviving(self, name: str) -> Iterator[None]:
        """Reports a failure inside it, and carries on after it."""
        try:
            yield
        except (Exception, SystemExit):
            self.failures.append(name)
            print(f"{name} failed:\n{traceback.format_exc()}", file=sys.stderr, flush=True)

    def keep(self, tables: Iterable[Table]) -> None:
        """Saves each as it comes, and then prints them. One may come again, with more rows."""
        own: dict[str, Table] = {}
        try:
            for table in tables:
                own[table.title] = self.tables[table.title] = table
                self.save()
        finally:
            print(*(table.markdown() for table in own.values()), sep="\n", flush=True)

    def save(self) -> None:
        if self.markdown_file:
            texts = [self.earlier_text, *(table.markdown() for table in self.tables.values())]
            replace_text(self.markdown_file, "\n".join(filter(None, texts)))
        if self.json_file:
            figures = {title: table.json() for title, table in self.tables.items()}
            replace_text(self.json_file, json.dumps(self.earlier_figures | figures, indent=1))
