"""lbmpy's D3Q19 BGK at its best settings: fzyx, AA streaming, vectors, OpenMP, zero-centred."""

import time
from pathlib import Path

import lbmpy
import pystencils
from lbmpy.advanced_streaming import LBMPeriodicityHandling, Timestep
from lbmpy.boundaries import UBB, LatticeBoltzmannBoundaryHandling, NoSlip

SECONDS = 1.0
HAS_AVX512 = "avx512f" in Path("/proc/cpuinfo").read_text()
TARGET = pystencils.Target.X86_AVX512 if HAS_AVX512 else pystencils.Target.X86_AVX


class Lbmpy:
    """A periodic box or a cavity, ready to be timed."""

    def __init__(self, edge: int, cavity: bool, tier: str, threads: int) -> None:
        self.cells = edge**3
        number = {"f32": "float32", "f64": "float64"}[tier]
        stencil = lbmpy.LBStencil(lbmpy.Stencil.D3Q19)
        self.data = pystencils.create_data_handling(
            (edge,) * 3, periodicity=not cavity, default_layout="fzyx"
        )
        field = self.data.add_array("f", values_per_cell=19, dtype=number, alignment=64)
        self.data.fill("f", 0.0, ghost_layers=True)

        config = pystencils.CreateKernelConfig(target=TARGET, default_dtype=number)
        config.cpu.vectorize.enable = True
        config.cpu.vectorize.assume_inner_stride_one = True
        config.cpu.openmp.enable = True
        config.cpu.openmp.num_threads = threads
        self.kernels = {
            parity: lbmpy.create_lb_function(
                lbm_config=lbmpy.LBMConfig(
                    stencil=stencil,
                    method=lbmpy.Method.SRT,
                    relaxation_rate=1.6,
                    zero_centered=True,
                    streaming_pattern="aa",
                    timestep=parity,
                ),
                lbm_optimisation=lbmpy.LBMOptimisation(symbolic_field=field, cse_global=True),
                config=config,
            )
            for parity in (Timestep.EVEN, Timestep.ODD)
        }
        if not cavity:
            self.boundaries = LBMPeriodicityHandling(stencil, self.data, "f", "aa")
            return
        self.boundaries = LatticeBoltzmannBoundaryHandling(
            self.kernels[Timestep.EVEN].method,
            self.data,
            "f",
            "aa",
            openmp=threads,
            default_dtype=number,
        )
        for side in "NSEWTB":
            wall = UBB((0.1, 0, 0), data_type=number) if side == "N" else NoSlip()
            self.boundaries.set_boundary(wall, pystencils.slicing.slice_from_direction(side, 3))

    def two_steps(self) -> None:
        for parity, kernel in self.kernels.items():
            self.data.run_kernel(kernel)
            self.boundaries(prev_timestep=parity)

    def mlups(self) -> float:
        """The median over a second of steps, boundaries included."""
        self.two_steps()
        times: list[float] = []
        while sum(times) < SECONDS:
            start = time.perf_counter()
            self.two_steps()
            times.append(time.perf_counter() - start)
        return 2e-6 * self.cells / sorted(times)[len(times) // 2]
