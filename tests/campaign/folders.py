"""What must be true of an output folder, after any run and after the last."""

import json
from pathlib import Path
from typing import Any

import h5py

LOCK = ".orchestrate.lock"
INDEXES = ("fields.vtkhdf.series", "fields.hdf.series")
SUCCESSES = ("ok", "recovered", "interrupted")


def contents(folder: Path) -> dict[str, bytes]:
    """Without what is not yet, or never, a result."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in paths
        if path.name != LOCK and path.suffix != ".part"
    }


def report_of(folder: Path) -> Any:
    path = folder / "report.json"
    return json.loads(path.read_text()) if path.exists() else None


def checkpoint_step(folder: Path) -> int | None:
    """That the file is whole, the next run proves by resuming from that step."""
    if not (folder / "checkpoint.h5").exists():
        return None
    with h5py.File(folder / "checkpoint.h5") as file:
        return int(file.attrs["step"])


def check_report(folder: Path, deleted: set[str]) -> None:
    """It describes the files beside it."""
    report = report_of(folder)
    if not report or report["status"] not in SUCCESSES:
        return
    saved = checkpoint_step(folder)
    assert saved is None or saved <= report["steps"], "the checkpoint is later than the report"
    if "series.csv" not in deleted:
        last = (folder / "series.csv").read_text().splitlines()[-1]
        assert last.startswith(f"{report['steps']},"), f"the series ends in {last}"
    assert report["mode"] != "single" or not (folder / "noise.csv").exists(), "a stale noise.csv"


def check_results(folder: Path, whole: Path, deleted: set[str]) -> None:
    """They are those of the `whole` run. A series may lack deleted rows, if a warning says so."""
    report, expected = report_of(folder), report_of(whole)
    assert report["status"] in ("ok", "recovered"), report["status"]
    for key in ("steps", "state_hash", "results"):
        assert report[key] == expected[key], f"{key}: {report[key]}, not {expected[key]}"
    found = contents(folder)
    for name, wanted in contents(whole).items():
        is_series = name in ("series.csv", "probes.csv", "bodies.csv")
        if is_series and name in deleted and found[name] != wanted:
            assert set(found[name].splitlines()) < set(wanted.splitlines()), f"{name} is wrong"
            assert any(name in warning for warning in report["warnings"]), f"{name} lacks rows"
        elif is_series or name == "profile.csv" or name.startswith("fields/"):
            assert found.get(name, wanted if name in deleted else None) == wanted, f"{name} differs"
    fields = [name for name in found if name.startswith("fields/") and "copy" not in name]
    for index in INDEXES if fields else ():
        assert [entry["name"] for entry in json.loads(found[index])["files"]] == fields, index
    litter = [*folder.rglob("*[!k].part"), *folder.glob(".*")]
    assert not litter, f"{litter} are left"
