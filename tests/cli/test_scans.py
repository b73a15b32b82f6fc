"""A rock as raw bytes, as NumPy saves it, and as a TIFF stack."""

import numpy as np
import pytest
import tifffile
from PIL import Image

ROCK = np.random.default_rng(4).random((6, 10, 19)) < 0.3
CASE = """
fluid = { viscosity = 1e-6; density = 1000.0; force = [50.0, 0, 0]; };
lbm = { tau = 1.0; }; time = { steps = 9; };
bodies = ({ shape = "voxels"; file = "%s"; voxel = 2e-6; %s });
"""


def solve(run, name, keys="", expect=0, **overrides):
    return run(CASE % (name, keys), "--policy single --tiers f32", expect, **overrides)


def raw(run, rock):
    rock.astype(np.uint8).tofile(run.scratch / "rock.raw")
    return solve(run, "rock.raw", domain__cells=list(rock.shape[::-1]))


def with_pillow(path, rock):
    first, *others = (Image.fromarray(page) for page in rock)
    first.save(path, save_all=True, append_images=others, compression="group4")


FILES = [
    ("a.npy", np.save, ROCK, ""),
    ("b.npy", np.save, np.asfortranarray(ROCK * -700).astype(">i2"), "solid = -700;"),
    ("c.npy", np.save, ROCK * 1.0, "pore = 0;"),
    (
        "d.tif",
        lambda *given: tifffile.imwrite(*given, imagej=True),
        ROCK * np.uint8(255),
        "solid = 255;",
    ),
    (
        "e.TIFF",
        lambda *given: tifffile.imwrite(*given, tile=(16, 16), compression="zlib"),
        ROCK * np.uint16(300),
        "pore = [0, 1];",
    ),
    (
        "f.tif",
        lambda *given: tifffile.imwrite(*given, bigtiff=True, byteorder=">", rowsperstrip=3),
        ROCK * np.float32(1),
        "",
    ),
    ("g.tif", with_pillow, ROCK, ""),
    ("h.npy", np.save, ROCK * (1 + np.arange(19) % 2), "solid = [2, 1];"),
]


def test_every_format_gives_one_hash(run):
    wanted = raw(run, ROCK)
    results = wanted["results"]
    assert results["porosity"] == pytest.approx(1 - ROCK.mean())
    assert results["permeability_darcy"] * 9.869233e-13 == pytest.approx(results["permeability"])
    for name, write, array, keys in FILES:
        write(run.scratch / name, array)
        assert solve(run, name, keys)["state_hash"] == wanted["state_hash"], name


def test_a_crop_is_mirrored_and_refined(run):
    np.save(run.scratch / "rock.npy", ROCK)
    found = solve(run, "rock.npy", 'crop = [[2, 9], [1, 10], [3, 6]]; refine = 2; mirror = "x";')
    part = ROCK[3:6, 1:10, 2:9]
    whole = np.kron(np.concatenate([part, part[..., ::-1]], axis=2), np.ones((2, 2, 2), np.uint8))
    whole.tofile(run.scratch / "rock.raw")
    case = CASE.replace("voxel = 2e-6;", "") % ("rock.raw", "")
    sizes = {"domain__cells": [28, 18, 6], "domain__size": [14 * 2e-6, 9 * 2e-6, 3 * 2e-6]}
    assert run(case, "--policy single --tiers f32", **sizes)["state_hash"] == found["state_hash"]


def test_what_cannot_be_read_is_refused_with_the_cause(run):
    def cut(name):
        whole = (run.scratch / name).read_bytes()
        (run.scratch / ("cut-" + name)).write_bytes(whole[: len(whole) // 2])

    labels = ROCK * np.uint8(255)
    np.save(run.scratch / "rock.npy", labels)
    np.save(run.scratch / "four.npy", labels[None].repeat(2, 0))
    np.save(run.scratch / "words.npy", labels.astype(str))
    tifffile.imwrite(run.scratch / "rock.tif", labels, imagej=True)
    tifffile.imwrite(run.scratch / "colour.tif", labels[..., :3], photometric="rgb")
    tifffile.imwrite(
        run.scratch / "times.tif",
        labels.reshape(2, 3, 10, 19),
        imagej=True,
        metadata={"axes": "TZYX"},
    )
    cut("rock.npy")
    cut("rock.tif")
    for name, keys, word in [
        ("rock.npy", "", "It holds 0, 255"),
        ("rock.npy", "solid = 255; crop = [[0, 20], [0, 5], [0, 5]];", "crop"),
        ("rock.npy", "solid = 255; pore = 0;", "not both"),
        ("four.npy", "", "[z][y][x]"),
        ("words.npy", "", "plain numbers"),
        ("colour.tif", "", "colours"),
        ("times.tif", "", "several times"),
        ("cut-rock.npy", "", "cut short"),
        ("cut-rock.tif", "", "cut short"),
    ]:
        assert word in solve(run, name, keys, expect=2).stderr, name
    turned = solve(run, "rock.npy", "solid = 255;", expect=2, domain__cells=[6, 10, 19])
    assert "19 x 10 x 6" in turned.stderr
