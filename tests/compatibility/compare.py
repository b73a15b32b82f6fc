"""What differs between two observations. Keys may be added; nothing may be lost or changed."""

import difflib
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import translate
from typing import Any

from observe import Promise, Tree


def paths(patterns: str) -> re.Pattern[str]:
    """Each pattern matches a path, such as report/lanes/0/tier, and all that lies under it."""
    return re.compile(
        "|".join(translate(word + below) for word in patterns.split() for below in ("", "/*"))
    )


# These depend on the clock. Only their keys and types are compared.
CLOCK = paths("""
    report/seconds report/advice report/lanes/*/mlups* report/lanes/*/planes
    report/lanes/*/first_plane report/share/mlups report/validation/stall_fraction
    report/expected_seconds report/memory/snapshot_budget_bytes
    files/checkpoint.h5/document/shape files/checkpoint.h5/document/digest
    files/checkpoint.h5/document/@checksum/value
""")

# These depend on the machine or are mere wording. They are compared only side by side.
LOCAL = paths("""
    stdout stderr report/version report/error report/warnings report/verdict/evidence
    report/verdict/caveat report/*/reason report/*/message report/lanes/*/name
    report/lanes/*/memory_bytes report/memory report/link/bytes
""")

# What a checkpoint's statistics hold is proved by resuming from them.
PRIVATE = paths("""
    files/checkpoint.h5/lanes/*/recorder/shape files/checkpoint.h5/lanes/*/recorder/digest
    files/checkpoint.h5/lanes/*/recorder/@checksum/value
""")

# Their sums may be taken in another order.
ROUNDED = paths("report/results/remaining_change files/profile.csv/rows")

# Where no bits are promised, these are themselves made of rounding errors.
NOISE = paths("""
    report/state_hash report/validation/max_error report/validation/drift report/validation/trace
    report/results/max_divergence report/noise files/noise.csv/rows */digest */@checksum/value
""")

# These hold in any scenario, however little else repeats.
STEADFAST = paths("""
    exit silent verdict report/format report/status report/verdict/headline files/*/header
    files/*/type
""")

ROUNDING = {"rel_tol": 1e-9, "abs_tol": 1e-12}

# The same in a summary: rates, and advice that rests on them.
TIMED_TEXT = re.compile(
    r"[\d.e+]+ MLUPS|\d+ planes| *On [\w:]+, \S+ would be[^:]*:\s+try\s+\S+\s+\S+\n"
)


@dataclass(frozen=True)
class Rules:
    promise: Promise
    side_by_side: bool = False

    def holds_value(self, path: str) -> bool:
        if CLOCK.match(path) or PRIVATE.match(path):
            return False
        if self.promise == "keys":
            return bool(STEADFAST.match(path))
        if self.side_by_side:
            return True
        return not LOCAL.match(path) and not (self.promise == "rounding" and NOISE.match(path))

    def may_be_null(self, path: str) -> bool:
        return self.promise != "bits" or path == "report/advice"

    def agree(self, path: str, old: Any, new: Any) -> bool:
        inexact = ROUNDED.match(path) or (self.promise == "rounding" and not self.side_by_side)
        if inexact and isinstance(old, float):
            return math.isclose(old, new, **ROUNDING)
        return repr(old) == repr(new)


def show(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 400 else text[:400] + "..."


def differences(old: Any, new: Any, rules: Rules, path: str = "") -> Iterator[str]:
    held = rules.holds_value(path)
    if not held and (old is None or (new is None and rules.may_be_null(path))):
        return
    if type(old) is not type(new):
        yield f"{path}: changed its type, from {show(old)} to {show(new)}"
    elif isinstance(old, dict):
        yield from member_differences(old, new, rules, path)
    elif isinstance(old, list) and held:
        if len(old) != len(new):
            yield f"{path}: had {len(old)} entries, has {len(new)}"
        for index, (before, after) in enumerate(zip(old, new, strict=False)):
            yield from differences(before, after, rules, f"{path}/{index}")
    elif isinstance(old, list):
        yield from differences(merged(old), merged(new), rules, f"{path}/*")
    elif held and path in ("stdout", "stderr"):
        yield from text_differences(old, new, path)
    elif held and not rules.agree(path, old, new):
        yield f"{path}: was {show(old)}, is {show(new)}"


def member_differences(old: Tree, new: Tree, rules: Rules, path: str) -> Iterator[str]:
    for key in old:
        below = f"{path}/{key}" if path else key
        if key in new:
            yield from differences(old[key], new[key], rules, below)
        else:
            yield f"{below}: is lost; it was {show(old[key])}"
    if not path and "files" in new and "files" not in old:
        yield "files: none were written, but now some are"


def merged(values: list[Any]) -> Any:
    """One value with the keys of them all, for a list whose length may vary."""
    known = [value for value in values if value is not None]
    if known and all(isinstance(value, dict) for value in known):
        keys = dict.fromkeys(key for value in known for key in value)
        return {key: merged([value.get(key) for value in known]) for key in keys}
    if known and all(isinstance(value, list) for value in known):
        return [entry for value in known for entry in value]
    return known[0] if known else None


def text_differences(old: str, new: str, path: str) -> Iterator[str]:
    before, after = (
        [" ".join(line.split()) for line in TIMED_TEXT.sub("", text).splitlines()]
        for text in (old, new)
    )
    for line in difflib.ndiff(before, after):
        if line[0] in "+-":
            yield f"{path}: {line}"


def describe(found: list[str], most: int = 12) -> str:
    """The first few differences of each part, since one cause often changes every row of a file."""
    parts: dict[str, list[str]] = {}
    for line in found:
        parts.setdefault("/".join(line.partition(":")[0].split("/")[:2]), []).append(line)
    each = max(2, 3 * most // max(len(parts), 3))
    lines = []
    for part in sorted(parts, key=lambda part: part.startswith("files")):
        lines += parts[part][:each]
        if len(parts[part]) > each:
            lines.append(f"{part}: and {len(parts[part]) - each} more")
    return "".join(f"    {line}\n" for line in lines)
