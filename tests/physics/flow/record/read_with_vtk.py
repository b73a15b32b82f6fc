"""Opens field files with VTK's own reader, which is ParaView's."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77

try:
    import h5py
    import numpy as np
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOHDF import vtkHDFReader
except ImportError:
    print("skipped: python3-vtk9 or python3-h5py is not installed")
    sys.exit(SKIPPED)


def check(program, cells, tier, dtype):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, folder, *map(str, cells), tier], check=True)
        (entry,) = json.loads(Path(folder, "fields.vtkhdf.series").read_text())["files"]
        reader = vtkHDFReader()
        reader.SetFileName(str(Path(folder, entry["name"])))
        reader.Update()
        image = reader.GetOutputAsDataSet()
        with h5py.File(Path(folder, entry["name"])) as file:
            assert file.attrs["time"] == entry["time"] == 2.5

    flat = cells[2] == 1
    dimensions = (*cells[:2], 2) if flat else cells
    assert image.GetDimensions() == dimensions
    assert image.GetOrigin() == (1.25, 2.25, -0.25 if flat else 3.25)

    indices = np.indices(dimensions[::-1]).reshape(3, -1)[::-1].T
    points = np.array(image.GetOrigin()) + indices * np.array(image.GetSpacing())
    points[:, 2] *= not flat
    x, y, _ = points.T
    fluid = ~((abs(x - 2.5) < 0.5) & (abs(y - 3.5) < 0.5))
    velocity, pressure, solid = (
        vtk_to_numpy(image.GetPointData().GetArray(name))
        for name in ("velocity", "pressure", "solid")
    )
    assert velocity.dtype == pressure.dtype == dtype
    assert np.array_equal(solid, ~fluid)
    assert np.array_equal(velocity, points * fluid[:, None])
    assert np.array_equal(pressure, (x - 2 * y) * fluid)


check(sys.argv[1], (7, 5, 3), "df64", np.float64)
check(sys.argv[1], (401, 333, 2), "f64", np.float64)  # pieces of planes
check(sys.argv[1], (61, 50, 45), "f32", np.float32)  # pieces of whole planes
check(sys.argv[1], (401, 333, 1), "f32", np.float32)
