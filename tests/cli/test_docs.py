"""The manual is true and short. docs/building.md has the rules for writing its commands."""

import re

import pytest
from conftest import long_runs
from manual import PAGES, ROOT, anchors, blocks, commands, first_missing, prose

MOST_PAGES, MOST_WORDS, MOST_EXEMPT_COMMANDS = 20, 20_000, 8

# Its commands build a program against the installed library, and have a test of their own.
MODELS = ROOT / "docs/models.md"
TEXTS = {page: page.read_text() for page in PAGES}
COMMANDS = {page: list(commands(TEXTS[page])) for page in PAGES if page != MODELS}


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


def prepare_launcher(run, words):
    """Sets up what stands before the program's name, and returns the program's arguments."""
    run.spread(1)
    if words[:2] == ["mpirun", "-n"]:
        run.spread(int(words[2]))
        words = words[3:]
    if words[0] == "scripts/gpusim":
        run.simulate()
        words = words[1:]
    assert words[0] in ("orchestrate", "scripts/run"), f"cannot run {words[0]}"
    return words[1:]


@long_runs
@each_of([page for page, found in COMMANDS.items() if not all(c.exempt for c in found)])
def test_commands_print_what_is_shown(run, page):
    (run.scratch / "examples").symlink_to(ROOT / "examples")
    plain = dict(run.environment)
    for command in COMMANDS[page]:
        if command.exempt:
            continue
        assert command.shown.replace("...", "").strip(), f"{command.words} shows no output"
        run.environment = dict(plain)
        outcome = run.text(None, prepare_launcher(run, command.words), expect=command.status)
        printed = outcome.stderr + outcome.stdout
        assert first_missing(command.shown, printed) is None, f"{command.words}\n{printed}"


@pytest.mark.parametrize(
    ("shown", "matches"),
    [
        ("replayed 7 windows.\n  drag 5.394", True),
        ("replayed ... lift 0.1", True),
        ("drag 5.39...", True),
        ("drag 5.39", False),
        ("drag 5.395", False),
        ("394 lift", False),
        ("lift ... drag", False),
        ("replayed 7 windows. lift", False),
    ],
)
def test_the_comparison_itself(shown, matches):
    printed = "replayed 83 windows. drag   5.394\nlift 0.1\n"
    assert (first_missing(shown, printed) is None) == matches


def test_few_commands_are_exempt():
    exempt = [command.words for found in COMMANDS.values() for command in found if command.exempt]
    assert len(exempt) <= MOST_EXEMPT_COMMANDS
    assert all((ROOT / words[0]).exists() for words in exempt if "/" in words[0])


@each_of(COMMANDS)
def test_blocks_are_run_or_quoted(page):
    """A block of shell commands, or one of no language, would escape the test above.
    tests/python runs those in Python."""
    for language, source, content in blocks(TEXTS[page]):
        assert language in ("console", "cfg", "c", "text", "python"), content
        if source or language == "cfg":
            assert source and content in (ROOT / source).read_text(), content


@each_of(PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(TEXTS[page])):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target.read_text()), f"{file}#{anchor}"


@each_of(PAGES)
def test_named_files_exist(page):
    paths = re.findall(r"[` ]((?:examples|scripts|tests|policies|\.ci)/[\w./-]*\w)", TEXTS[page])
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_sources_name_pages_that_exist():
    folders = [folder for folder in ROOT.iterdir() if (folder / "meson.build").exists()]
    folders += [ROOT / name for name in ("examples", "include", "scripts", "meson", ".ci")]
    missing = [
        f"{file.relative_to(ROOT)}: {name.decode()}"
        for folder in folders
        for file in folder.rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
        for name in re.findall(rb"docs/[\w-]+\.md", file.read_bytes())
        if not (ROOT / name.decode()).exists()
    ]
    assert missing == []


def test_every_option_is_described(run):
    options = set(re.findall(r"--[a-z][a-z-]+", run.text(None, "--help").stdout))
    assert "--policy" in options
    assert options - set(re.findall(r"--[a-z][a-z-]+", "".join(TEXTS.values()))) == set()


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in TEXTS[PAGES[0]]] == []


def test_the_manual_is_short():
    assert len(PAGES) <= MOST_PAGES
    assert sum(len(text.split()) for text in TEXTS.values()) <= MOST_WORDS
