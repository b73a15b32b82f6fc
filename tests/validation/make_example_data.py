"""Writes the meshes and the rock sample in examples/data."""

import itertools
import struct
from pathlib import Path

import numpy as np
from PIL import Image

DATA = Path(__file__).resolve().parents[2] / "examples/data"


def sphere(radius: float, refinements: int) -> bytes:
    """A binary STL: an octahedron whose faces are quartered again and again."""
    faces = [
        np.diag(signs)[:: int(np.prod(signs))] for signs in itertools.product((1.0, -1.0), repeat=3)
    ]
    for _ in range(refinements):
        quarters = []
        for a, b, c in faces:
            ab, bc, ca = (edge / np.linalg.norm(edge) for edge in (a + b, b + c, c + a))
            quarters += [(a, ab, ca), (b, bc, ab), (c, ca, bc), (ab, bc, ca)]
        faces = [np.array(quarter) for quarter in quarters]
    facets = b""
    for face in faces:
        normal = np.cross(face[1] - face[0], face[2] - face[0])
        facets += struct.pack("<12fH", *normal / np.linalg.norm(normal), *radius * face.ravel(), 0)
    return b"a sphere, in millimetres".ljust(80) + struct.pack("<I", len(faces)) + facets


def helix(radius: float, pitch: float, turns: float, thickness: float) -> bytes:
    """A binary STL: a right-handed round wire about the x axis, with pointed ends."""
    angles = np.linspace(-np.pi * turns, np.pi * turns, round(24 * turns) + 1)[:, None, None]
    round_wire = np.linspace(0, 2 * np.pi, 12, endpoint=False)[None, :, None]
    x, y, z = np.eye(3)
    outward = np.cos(angles) * y + np.sin(angles) * z
    middle = pitch * angles / (2 * np.pi) * x + radius * outward
    along = pitch / (2 * np.pi) * x + radius * np.cross(x, outward)
    along /= np.linalg.norm(along, axis=-1, keepdims=True)
    across = np.cos(round_wire) * outward + np.sin(round_wire) * np.cross(along, outward)
    rings = middle + thickness / 2 * across
    tips = middle + thickness / 2 * np.sign(angles) * along + 0 * across
    rings = np.concatenate([tips[:1], rings, tips[-1:]])
    turned = np.roll(rings, -1, axis=1)
    faces = [np.stack([rings[:-1], turned[:-1], turned[1:]], axis=2)[1:]]
    faces += [np.stack([rings[:-1], turned[1:], rings[1:]], axis=2)[:-1]]
    corners = np.concatenate(faces).reshape(-1, 9)
    facets = b"".join(struct.pack("<12fH", 0, 0, 0, *face, 0) for face in corners)
    return b"a helix, in micrometres".ljust(80) + struct.pack("<I", len(corners)) + facets


def rock(shape: tuple[int, int, int], porosity: float) -> bytes:
    """Overlapping round grains, periodic along y and z. The shape is (z, y, x)."""
    random = np.random.default_rng(1)
    cells = np.indices(shape).transpose(1, 2, 3, 0) + 0.5
    solid = np.zeros(shape, dtype=bool)
    while 1 - solid.mean() > porosity:
        apart = np.abs(cells - random.random(3) * shape)
        apart[..., :2] = np.minimum(apart, shape - apart)[..., :2]
        solid |= np.linalg.norm(apart, axis=-1) < random.uniform(5, 8)
    return solid.astype(np.uint8).tobytes()


def pulse() -> str:
    """A beat of one second, with a smaller wave after it."""
    times = np.arange(41) / 40
    beat, echo = (np.exp(-((np.sin(np.pi * (times - at)) / 0.3) ** 2)) for at in (0.2, 0.5))
    rows = zip(times, 0.6 + 1.9 * beat + 0.4 * echo, strict=True)
    return "time (s),factor\n" + "".join(f"{time:g},{factor:.3f}\n" for time, factor in rows)


if __name__ == "__main__":
    (DATA / "sphere.stl").write_bytes(sphere(5.0, 4))
    (DATA / "rock.raw").write_bytes(rock((48, 48, 32), 0.35))
    stack = np.frombuffer((DATA / "rock.raw").read_bytes(), np.uint8).reshape(48, 48, 32) * 255
    first, *others = (Image.fromarray(page) for page in stack)
    first.save(DATA / "rock.tif", save_all=True, append_images=others, compression="tiff_deflate")
    (DATA / "pulse.csv").write_text(pulse())
    (DATA / "helix.stl").write_bytes(helix(2.0, 8.0, 2, 1.0))
