"""Reads the manual's pages, and compares what they show with what a command printed."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# With `validate.every = "auto"` the clock decides which windows are checked. So each N here may be
# any number. No other number may differ: leave rates and times out of the pages with "...".
DEPENDS_ON_THE_CLOCK = [
    "replayed N windows",
    "N% of its cell steps",
    "worst error was N",
    "the drift N",
]
NUMBER = r"\d+(?:\.\d+)?(?:e-\d+)?"

BLOCK = re.compile(r"^```(\w*) ?(.*?)\n(.*?)^```$", re.S | re.M)


@dataclass
class Command:
    words: list[str]
    comment: str
    shown: str

    @property
    def exempt(self):
        return bool(re.match(r"slow\b|needs ", self.comment))

    @property
    def status(self):
        stated = re.match(r"status (\d+)", self.comment)
        return int(stated[1]) if stated else 0


def blocks(text):
    """Each fenced block's language, the file that it quotes, and its content."""
    return BLOCK.findall(text)


def prose(text):
    return BLOCK.sub("", text)


def commands(text):
    for language, _, content in blocks(text):
        if language != "console":
            continue
        before, *entries = re.split(r"^\$ ", content.replace("\\\n", " "), flags=re.M)
        assert not before, f"output without a command: {before}"
        for entry in entries:
            line, _, shown = entry.partition("\n")
            line, _, comment = line.partition(" # ")
            yield Command(shlex.split(line), comment, shown)


def levelled(text):
    text = " ".join(text.split())
    for phrase in DEPENDS_ON_THE_CLOCK:
        text = re.sub(phrase.replace("N", NUMBER), phrase, text)
    return text


def first_missing(shown, printed):
    """The first stretch between two "..." that was not printed in its turn, or None.

    Line breaks do not count. A stretch ends with a whole word, unless "..." is joined to it."""
    printed, place = levelled(printed), 0
    stretches = shown.split("...")
    for index, stretch in enumerate(stretches):
        if not stretch.strip():
            continue
        is_cut = index + 1 < len(stretches) and not stretch[-1].isspace()
        pattern = r"(?<!\S)" + re.escape(levelled(stretch)) + ("" if is_cut else r"(?!\S)")
        found = re.compile(pattern).search(printed, place)
        if not found:
            return stretch.strip()
        place = found.end()
    return None


def anchors(text):
    headings = re.findall(r"^#+ (.*)", prose(text), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
