"""Times each kernel as stock LLVM, plain C and lanepack build it, and prints the ratios to AVX2 intrinsics."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import chart
import estimate

BENCH = Path(__file__).parent
SETS = ["workloads", "domains", "formats"]
# Stock LLVM is slow to compile some of these, and gets some wrong.
WITHOUT_STOCK = {"formats"}
BASELINES = {"intrinsics", "plain"}
BASELINE_CPU = "x86-64-v3"

# For each kernel, each build's time over that of the intrinsics.
Ratios = dict[str, dict[str, float]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="KERNEL", help="the kernels to run [default: all]")
    parser.add_argument("--plugin", type=Path, required=True, help="the plugin to measure [default: this checkout's]")
    parser.add_argument("--cpu", default=BASELINE_CPU, help="the CPU to build for [default: %(default)s]")
    parser.add_argument("--also", action="append", default=[], metavar="CPU", help="add lanepack's build for this CPU")
    parser.add_argument("--rounds", type=int, default=25, help="turns of a millisecond for each build [default: 25]")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="also draw the ratios")
    parser.add_argument("--estimate", metavar="CPU", help="time nothing; give llvm-mca's cycles for this AArch64 CPU")
    return parser.parse_args()


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Builder:
    """Makes shared libraries in a scratch folder."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.driver = scratch / "driver"
        run("clang-22", "-O2", BENCH / "driver.c", "-lm", "-o", self.driver)

    def library(self, source: Path, build: str, cpu: str, *flags: str) -> Path:
        library = self.scratch / f"{source.parent.name}-{source.stem}-{build}-{cpu}.so"
        if source.suffix == ".ll":
            # clang adds no attributes to IR, so opt names the CPU in them.
            named = library.with_suffix(".bc")
            run("opt-22", "-mtriple=x86_64-linux-gnu", f"-mcpu={cpu}", source, "-o", named)
            source = named
        include = f"-I{BENCH.parent / 'include'}"
        run("clang-22", "-O2", "-w", "-shared", "-fPIC", include, f"-march={cpu}", *flags, source, "-o", library)
        return library


def kernels_in(folder: Path) -> list[Path]:
    """A kernel is a file of IR, or of C that includes lanepack.h."""
    return sorted(path for path in folder.iterdir() if path.suffix in {".ll", ".c"} and path.stem not in BASELINES)


def measure(kernels: list[Path], builder: Builder, options: argparse.Namespace) -> Ratios:
    folder, plugin = kernels[0].parent, f"-fpass-plugin={options.plugin.resolve()}"
    intrinsics = builder.library(folder / "intrinsics.c", "intrinsics", BASELINE_CPU)
    plain = builder.library(folder / "plain.c", "plain", options.cpu, "-O3")
    rewritten = BENCH / "examples" / f"{folder.name}.c"
    with_header = {"lanepack.h": builder.library(rewritten, "h", options.cpu, plugin)} if rewritten.exists() else {}
    ratios: Ratios = {}
    for kernel in kernels:
        builds = {} if folder.name in WITHOUT_STOCK else {"stock": builder.library(kernel, "stock", options.cpu)}
        builds |= {"plain C": plain, "lanepack": builder.library(kernel, "lanepack", options.cpu, plugin)}
        builds |= {f"lanepack, {cpu}": builder.library(kernel, "lanepack", cpu, plugin) for cpu in options.also}
        builds |= with_header
        printed = run(builder.driver, str(options.rounds), kernel.stem, intrinsics, *builds.values())
        baseline, *times = map(float, printed.split())
        ratios[kernel.stem] = {build: time / baseline for build, time in zip(builds, times)}
    return ratios


def print_table(title: str, rows: Ratios) -> None:
    columns = list(next(iter(rows.values())))
    means = {column: statistics.geometric_mean(row[column] for row in rows.values()) for column in columns}
    print(f"| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in (rows | {"**geometric mean**": means}).items():
        print(f"| {name} | {' | '.join(f'{figure:.{2 if figure < 10 else 0}f}' for figure in row.values())} |")
    print(flush=True)


def main() -> None:
    options = parse_arguments()
    sets = {name: kernels_in(BENCH / name) for name in SETS}
    if unknown := set(options.names) - {kernel.stem for kernels in sets.values() for kernel in kernels}:
        print(f"error: there is no kernel {', '.join(sorted(unknown))}", file=sys.stderr)
        sys.exit(2)

    everything: Ratios = {}
    with tempfile.TemporaryDirectory() as scratch:
        builder = None if options.estimate else Builder(Path(scratch))
        for title, kernels in sets.items():
            kernels = [kernel for kernel in kernels if kernel.stem in options.names or not options.names]
            if kernels and builder:
                ratios = measure(kernels, builder, options)
                everything |= ratios
                print_table(title, ratios)
            elif title not in WITHOUT_STOCK and kernels:
                print_table(title, {k.stem: estimate.cycles(k, options.estimate, options.plugin) for k in kernels})
    if options.chart and everything:
        options.chart.write_text(chart.draw(everything, ["stock", "plain C", "lanepack"]))


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"error: {Path(failure.cmd[0]).name} failed")
