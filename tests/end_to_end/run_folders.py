"""Reads and rewrites a run's folder, from its documented format."""

import json
import struct
import uuid
import zlib
from dataclasses import dataclass

HEAD = struct.Struct("<3IH2B")
CHECKED_KEYS = {
    "id",
    "study",
    "defaults",
    "cells",
    "text",
    "models",
    "shard",
    "replications",
    "theory",
}


@dataclass
class Record:
    cell: int
    first: int
    estimate_count: int
    extra_numbers: int
    extra_series: int
    rows: list


def everything_in(folder):
    """Each file's bytes, but for the lock, which is empty."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def facts(folder):
    return json.loads((folder / "run.json").read_text())


def edit_plan(folder, **changes):
    """Changes the plan as if advest had written it so."""
    path = folder / "journal/plan.json"
    plan = json.loads(path.read_text()) | changes
    checked = {key: value for key, value in plan.items() if key in CHECKED_KEYS}
    text = json.dumps(checked, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    path.write_text(json.dumps(plan | {"checksum": str(uuid.uuid5(uuid.NAMESPACE_OID, text))}))


def records(folder):
    rest = (folder / "journal/rank-0.bin").read_bytes().split(b"\n", 1)[1]
    found = []
    while rest:
        cell, first, count, estimate_count, numbers, series = HEAD.unpack_from(rest, 4)
        row = struct.Struct(f"<{2 + numbers + (2 + series) * estimate_count}d")
        start, end = 4 + HEAD.size, 4 + HEAD.size + count * row.size
        rows = [list(values) for values in row.iter_unpack(rest[start:end])]
        found.append(Record(cell, first, estimate_count, numbers, series, rows))
        rest = rest[end:]
    return found


def write_records(folder, new_records):
    path = folder / "journal/rank-0.bin"
    content = path.read_bytes().split(b"\n", 1)[0] + b"\n"
    for record in new_records:
        layout = (record.estimate_count, record.extra_numbers, record.extra_series)
        body = HEAD.pack(record.cell, record.first, len(record.rows), *layout)
        body += b"".join(struct.pack(f"<{len(row)}d", *row) for row in record.rows)
        content += struct.pack("<I", zlib.crc32(body)) + body
    path.write_bytes(content)
