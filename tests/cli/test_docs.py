"""The docs' commands run, shortened, and their links lead somewhere.

The commands are the program's, in blocks marked `sh`. A comment `# status N` gives the exit status.
"""

import re
import shlex

import pytest
from cases import EXAMPLES

ROOT = EXAMPLES.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(r"(?:mpirun -n (\d+) |(scripts/gpusim) )?(?:orchestrate|scripts/run) (.*)")


def commands(page):
    for block in re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.S | re.M):
        yield from filter(None, map(COMMAND.match, block.replace("\\\n", " ").splitlines()))


def shortened(words):
    if not words[-1].endswith(".cfg") or words[0] in ("plan", "bench", "routes"):
        return words
    return [*words, "--set", f"time.steps={40 if '--inject' in words else 4}"]


@pytest.mark.parametrize("page", [p for p in PAGES if any(commands(p))], ids=lambda p: p.stem)
def test_the_commands_run(run, page):
    (run.scratch / "examples").symlink_to(EXAMPLES)
    plain = dict(run.environment)
    for ranks, simulated, line in (command.groups() for command in commands(page)):
        run.environment = dict(plain)
        run.spread(int(ranks or 1))
        if simulated:
            run.simulate()
        status = re.search(r"# status (\d)", line)
        words = shortened(shlex.split(line, comments=True))
        outcome = run.text(None, words, expect=int(status[1]) if status else 0)
        assert outcome.stdout, line


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
