"""Races the dot products of examples/gguf against ggml's, and prints lanepack's time over ggml's.

With --build, it prints the time of `lanepack build`'s library over that of the plugin's build instead.
"""

import argparse
import ctypes
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf_estimate
from common import CACHE, HERE, ROOT, Table, load, print_table, run

GGML = "ggml-python==0.0.45"
GGML_CPUS = {
    "x86-64-v3": "-DGGML_NATIVE=OFF -DGGML_AVX2=ON -DGGML_FMA=ON -DGGML_F16C=ON",
    "native": "-DGGML_NATIVE=ON",
}
# The flags with which `lanepack build` picks that CPU's level on this machine.
LEVELS = {"x86-64-v3": ["--cpus", "sse2,ssse3,avx2"], "native": []}
# Each format's activations.
FORMATS = {"q4_0": "q8_0", "q4_1": "q8_1", "q5_0": "q8_0", "q5_1": "q8_1"}
FORMATS |= dict.fromkeys(["q2_K", "q3_K", "q4_K", "q5_K", "q6_K", "iq4_xs", "tq2_0"], "q8_K")
FORMATS |= dict.fromkeys(["iq4_nl", "mxfp4", "q1_0"], "q8_0")
KERNELS = ROOT / "examples/gguf/kernels.c"
ROW = 4096


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench gguf", description=__doc__)
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help="such as q4_K [default: all]")
    parser.add_argument("--plugin", type=Path, required=True, help="the plugin to measure [default: this checkout's]")
    parser.add_argument("--cpu", choices=GGML_CPUS, default="x86-64-v3", help="for both sides [default: %(default)s]")
    parser.add_argument("--megabytes", type=int, default=512, help="the size of the matrix [default: %(default)s]")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--build", action="store_true", help="race `lanepack build` and gcc against the plugin")
    mode.add_argument("--estimate", metavar="CPU", help="time nothing; give llvm-mca's cycles for this AArch64 CPU")
    options = parser.parse_args()
    if unknown := set(options.formats) - FORMATS.keys():
        parser.error(f"there is no format {', '.join(sorted(unknown))}")
    if not 1 <= options.megabytes <= 16384:
        parser.error("--megabytes must be from 1 to 16384")
    return options


def pip(*arguments: str | Path, cmake: str = "") -> None:
    command = [sys.executable, "-m", "pip", *arguments, "--quiet", "--no-deps", "--no-binary=ggml-python", GGML]
    subprocess.run(command, env=os.environ | {"CMAKE_ARGS": cmake}, check=True)


def load_ggml(cpu: str) -> ctypes.CDLL:
    folder = CACHE / f"ggml-{cpu}"
    if not (folder / "lib").exists():
        print(f"Building {GGML} for {cpu}, once", file=sys.stderr)
        pip("install", "--no-cache-dir", "--upgrade", "--target", folder, cmake=GGML_CPUS[cpu])
    ctypes.CDLL(str(folder / "lib/libggml-base.so"), ctypes.RTLD_GLOBAL)
    ggml = ctypes.CDLL(str(folder / "lib/libggml-cpu.so"))
    ggml.ggml_cpu_init()
    return ggml


def ggml_source() -> Path:
    folder = CACHE / "ggml-source"
    if not any(folder.glob("**/ggml-cpu.h")):
        pip("download", "--dest", folder)
        run("tar", "-xf", next(folder.glob("*.tar.gz")), "-C", folder)
    return next(folder.glob("**/include/ggml-cpu.h")).parent.parent


def load_built(scratch: Path, options: argparse.Namespace) -> ctypes.CDLL:
    """The kernels as a library's user gets them, from the command that lies beside the plugin."""
    built, library = scratch / "built.o", scratch / "built.so"
    run(options.plugin.with_name("lanepack"), "build", KERNELS, "-o", built, *LEVELS[options.cpu])
    run("gcc", "-shared", built, "-o", library)
    return ctypes.CDLL(str(library))


class Track:
    """A matrix of equal rows, and one row of activations."""

    def __init__(self, scratch: Path, options: argparse.Namespace) -> None:
        # With --build it only makes the data, which any of its builds can.
        self.ggml = load_ggml("x86-64-v3" if options.build else options.cpu)
        self.built = load_built(scratch, options) if options.build else None
        self.ours = load(scratch, KERNELS, f"-march={options.cpu}", f"-fpass-plugin={options.plugin.resolve()}")
        self.timer = load(scratch, HERE / "gguf_timer.c").ns_per_row
        self.timer.restype = ctypes.c_double
        pointer, size = ctypes.c_void_p, ctypes.c_size_t
        self.timer.argtypes = [pointer, ctypes.c_int, ctypes.c_int, pointer, pointer, size, size, pointer]
        self.size = options.megabytes << 20
        self.memory = ctypes.create_string_buffer(self.size + 2 * ROW + 64)
        self.activations = (ctypes.addressof(self.memory) + 63) & ~63
        self.weights = self.activations + 2 * ROW

    def fill(self, name: str) -> int:
        """Lets ggml quantize the data, and gives the size of a row."""
        draw, count = random.Random(1), ctypes.c_int64
        x, y = ((ctypes.c_float * ROW)(*(draw.gauss(0, 1) for _ in range(ROW))) for _ in range(2))
        self.ggml[f"quantize_row_{FORMATS[name]}"](y, ctypes.c_void_p(self.activations), count(ROW))
        stride: int = self.ggml[f"quantize_{name}"](x, ctypes.c_void_p(self.weights), count(1), count(ROW), None)
        filled = stride
        while filled < self.size:
            ctypes.memmove(self.weights + filled, self.weights, min(filled, self.size - filled))
            filled *= 2
        return stride

    def race(self, name: str) -> dict[str, float]:
        stride, sums = self.fill(name), [ctypes.c_float(), ctypes.c_float()]
        if self.built:
            kernels = [self.built[f"dot_{name}"], self.ours[f"dot_{name}"]]
        else:
            kernels = [self.ours[f"dot_{name}"], self.ggml[f"ggml_vec_dot_{name}_{FORMATS[name]}"]]

        def time(side: int, stride: int, rows: int) -> float:
            result, is_ggml = ctypes.byref(sums[side]), side == 1 and not self.built
            return float(self.timer(kernels[side], is_ggml, ROW, result, self.weights, stride, rows, self.activations))

        def ratio(rounds: int, stride: int, rows: int) -> float:
            ours, theirs = zip(*((time(0, stride, rows), time(1, stride, rows)) for _ in range(rounds)))
            # Not the very best of many: under a hypervisor, a thread's clock now and then loses a short turn.
            return float(sorted(ours)[rounds // 100] / sorted(theirs)[rounds // 100])

        ratios = {"in cache": ratio(300, 0, 200), "from memory": ratio(5, stride, self.size // stride)}
        if not abs(sums[0].value - sums[1].value) <= 1e-4 * abs(sums[1].value) + 2e-3:
            sys.exit(f"error: {name} gives {sums[0].value}, and its rival {sums[1].value}")
        return ratios


def main() -> None:
    options = parse_arguments()
    formats = {name: FORMATS[name] for name in options.formats or FORMATS}
    with tempfile.TemporaryDirectory() as scratch:
        table: Table
        if options.estimate:
            table = gguf_estimate.compare(Path(scratch), KERNELS, ggml_source(), formats, options)
        else:
            track = Track(Path(scratch), options)
            table = {name: track.race(name) for name in formats}
    print_table("Format", table)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"error: {Path(failure.cmd[0]).name} failed")
