"""Races the examples that work on files against AVX2 code, and prints lanepack's time over theirs for each length."""

import argparse
import base64
import ctypes
import importlib.util
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from common import HERE, ROOT, Table, load, print_table

SOURCES = ["base64/base64.c", "parquet/unpack.c", "dna/search.c"]
# In bytes, letters, values or bases. None is a whole number of vectors.
LENGTHS = [28, 100, 1004, 10_004, 1_000_004]
ARROW_UNPACK = "_ZN5arrow8internal8bpacking11unpack_avx2IjEEvPKhPT_RKNS0_13UnpackOptionsE"
ROUNDS = 40


def library_in(package: str, pattern: str) -> ctypes.CDLL:
    found = importlib.util.find_spec(package)
    if not found or not found.origin:
        sys.exit(f"error: {package} is not installed; scripts/bench installs it")
    return ctypes.CDLL(str(next(Path(found.origin).parent.glob(pattern))))


class Track:
    def __init__(self, scratch: Path, plugin: Path, lengths: list[int]) -> None:
        self.lengths = lengths
        sources = [str(ROOT / "examples" / source) for source in SOURCES]
        flags = ["-march=x86-64-v3", f"-fpass-plugin={plugin.resolve()}", "-Wl,-Bsymbolic"]
        self.kernels = load(scratch, HERE / "files_rivals.c", *flags, *sources)
        libbase64, arrow = library_in("pybase64", "_pybase64*.so"), library_in("pyarrow", "libarrow.so.*")
        rivals = {"libbase64_encode": libbase64.base64_encode, "libbase64_decode": libbase64.base64_decode}
        for name, function in (rivals | {"arrow_unpack": arrow[ARROW_UNPACK]}).items():
            ctypes.c_void_p.in_dll(self.kernels, name).value = ctypes.cast(function, ctypes.c_void_p).value
        self.kernels.ns_per_call.restype = ctypes.c_double
        self.data = random.Random(1).randbytes(4 * max(lengths) + 256)
        self.text = base64.b64encode(self.data)
        self.memory = ctypes.create_string_buffer(len(self.data) + 64)
        self.out = (ctypes.addressof(self.memory) + 63) & ~63

    def ratio(self, job: str, length: int, detail: int) -> float:
        kernels = [self.kernels[f"{side}_{job}"] for side in ("our", "their")]
        source = self.text if job == "decode" else self.data
        arguments = ctypes.c_void_p(self.out), source, ctypes.c_size_t(length), detail

        def output(side: int) -> bytes:
            ctypes.memset(self.out, side, len(self.data))
            return ctypes.string_at(self.out, kernels[side](*arguments))

        if not output(0) or output(0) != output(1):
            sys.exit(f"error: the two builds of {job} disagree at length {length}")
        calls = ctypes.c_size_t(max(1, 200_000 // (length + 100)))
        rounds = [[self.kernels.ns_per_call(kernel, *arguments, calls) for kernel in kernels] for _ in range(ROUNDS)]
        ours, theirs = map(min, zip(*rounds))
        return float(ours / theirs)

    def row(self, job: str, details: range) -> dict[str, float]:
        mean = statistics.geometric_mean
        return {f"{length:,}": mean(self.ratio(job, length, each) for each in details) for length in self.lengths}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench files", description=__doc__)
    parser.add_argument("--plugin", type=Path, required=True, help="the plugin to measure [default: this checkout's]")
    parser.add_argument(
        "lengths", nargs="*", type=int, default=LENGTHS, metavar="LENGTH", help="[default: %(default)s]"
    )
    options = parser.parse_args()
    # base64 comes in fours, and the genome must hold the pattern.
    if any(length % 4 or not 20 <= length <= 1 << 26 for length in options.lengths):
        parser.error(f"each length must be a multiple of 4, from 20 to {1 << 26}")
    with tempfile.TemporaryDirectory() as scratch:
        track = Track(Path(scratch), options.plugin, options.lengths)
        table: Table = {
            "base64 encode, over libbase64": track.row("encode", range(1)),
            "base64 decode, over libbase64": track.row("decode", range(1)),
            "Parquet, 1 to 15 bits, over Arrow": track.row("unpack", range(1, 16)),
            "Parquet, 16 to 31 bits, over Arrow": track.row("unpack", range(16, 32)),
            "DNA, 20 bases, over intrinsics": track.row("search", range(20, 21)),
        }
    print_table("Length", table)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"error: {Path(failure.cmd[0]).name} failed")
