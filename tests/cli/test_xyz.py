"""XYZ files as other programs write them, and as they go wrong."""

import ase
import ase.io
import numpy as np
import pytest
from particle_oracle import last_state, pair_terms

CASE = """solver = "md"; time = { steps = 1; dt = 1e-12; };
particles = { potential = "lennard-jones"; cutoff = 2.5; file = "start.xyz"; };"""
POSITIONS = np.array([[0.25, 0.5, 0.75], [1.5, 0.5, 0.75], [5.0, 0.25, 1.0]])
VELOCITIES = np.array([[0.5, 0, 0], [-0.25, 1, 0], [-0.25, -1, 0]])
EDGES = np.diag([6.0, 7.0, 8.0])
LATTICE = 'Lattice="6.0 0.0 0.0 0.0 7.0 0.0 0.0 0.0 8.0"'


def frame(comment, row="Ar {0} {1} {2} {3} {4} {5}"):
    rows = [row.format(*values) for values in np.hstack([POSITIONS, VELOCITIES])]
    return "\n".join(["3", comment, *rows, ""])


PLAIN = frame(f"{LATTICE} Properties=species:S:1:pos:R:3:vel:R:3")
DIALECTS = {
    "LAMMPS": frame(
        f'Timestep=100 Time=0.5 pbc="T T T" {LATTICE} '
        "Properties=species:S:1:pos:R:3:vel:R:3:forces:R:3:mass:R:1",
        "1 {0} {1} {2} {3} {4} {5} 0 0 0 1",
    ).encode(),
    "OVITO": frame(
        f'{LATTICE} Origin="-3.0 0.0 0.0" Properties=id:I:1:species:S:1:pos:R:3:velo:R:3',
        "7 Type_1 {0} {1} {2} {3} {4} {5}",
    ).encode(),
    "brackets": frame(
        "note='Lattice=\"1\"' lattice = [[6, 0, 0], [0, 7, 0], [0, 0, 8]] pbc=[T, T, T] "
        "properties=species:S:1:pos:R:3:vel:R:3"
    ).encode(),
    "Windows": ("\ufeff" + PLAIN.replace("\n", "\r\n") + "\r\n").encode(),
    "UTF-16": PLAIN.encode("utf-16"),
    "tabs, no last line end": PLAIN.replace("Ar ", " Ar\t").rstrip().encode(),
    "several frames": (PLAIN.replace("0.75", "2.75") + PLAIN).encode(),
}


def start_from(run, content, **keys):
    (run.scratch / "start.xyz").write_bytes(content)
    return run(CASE, "--policy single", **keys)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_file_gives_its_particles(run, dialect):
    positions, velocities = last_state(start_from(run, DIALECTS[dialect]))
    assert positions == pytest.approx(POSITIONS, abs=1e-10)
    assert velocities == pytest.approx(VELOCITIES, abs=1e-10)


def test_a_plain_file_takes_its_box_from_the_case(run):
    content = frame("Atoms. Timestep: 0", "1 {0} {1} {2}").encode()
    assert "particles.box" in start_from(run, content, expect=2).stderr
    outcome = start_from(run, content, particles__box="[6,7,8]")
    assert outcome["results.potential_energy"] == pytest.approx(
        pair_terms(POSITIONS, EDGES, 2.5)[1]
    )


def test_ase_writes_the_start_and_reads_the_trajectory(run):
    cell = EDGES + np.tril(np.ones((3, 3)), -1)
    atoms = ase.Atoms(
        "Ar3", POSITIONS, cell=cell, pbc=True, masses=[2, 2, 2], velocities=VELOCITIES
    )
    ase.io.write(run.scratch / "start.xyz", atoms)
    outcome = run(CASE, "--policy single", time__steps=4, output__trajectory=2)
    assert any("masses other than 1" in warning for warning in outcome["warnings"])
    frames = ase.io.read(outcome.folder / "trajectory.xyz", ":")
    assert [each.info["Step"] for each in frames] == [0, 2, 4]
    assert frames[-1].get_chemical_symbols() == ["Ar"] * 3 and frames[-1].pbc.all()
    assert frames[-1].cell[:] == pytest.approx(cell)
    assert frames[-1].positions == pytest.approx(POSITIONS)
    assert frames[-1].get_velocities() == pytest.approx(VELOCITIES, abs=1e-9)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "start.xyz:1: expected the number of particles"),
        ("ITEM: TIMESTEP\n0\n", "LAMMPS's own dump format"),
        (PLAIN.replace("3\n", "4\n", 1), "should have 4 particles, but the file ends after 3"),
        (PLAIN.replace("3\n", "2\n", 1), "start.xyz:5: expected the number"),
        (PLAIN.replace("3\n", "99999999999\n", 1), "from 2 to 20000000"),
        (PLAIN.replace("1.5", "1,5"), 'start.xyz:4: "1,5" is not a finite number. Write decimals'),
        (PLAIN.replace("1.5", "nan"), "not a finite number"),
        (PLAIN.replace("1.5 ", ""), "start.xyz:4: there are 6 columns, and Properties has 7"),
        (PLAIN.replace(" 8.0", ""), "9 numbers"),
        (PLAIN.replace("8.0", "0"), "spans no volume"),
        (PLAIN.replace("pos:R:3", "pos:R"), "name:type:width"),
        (PLAIN.replace("Prop", 'pbc="T T F" Prop'), "not periodic"),
        (
            PLAIN.replace("5.0 0.25 1.0", "6.2 0.5 8.75"),
            "start.xyz:5: this particle overlaps that of line 3",
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_line(run, content, words):
    assert words in start_from(run, content.encode(), expect=2).stderr
