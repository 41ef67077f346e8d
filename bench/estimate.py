"""llvm-mca's estimate of the cycles that a kernel's loop takes on an AArch64 CPU."""

import json
import re
import subprocess
from pathlib import Path

ITERATIONS = 100


def pipe(command: list[str], text: str) -> str:
    return subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, text=True).stdout


def loop_of(assembly: str) -> str:
    """From the first label that a later branch goes back to, to the last such branch."""
    loop = re.search(r"^(\.LBB\w+):.*\1$", assembly, re.MULTILINE | re.DOTALL)
    if not loop:
        raise ValueError("the kernel has no loop")
    return loop.group()


def cycles(kernel: Path, cpu: str, plugin: Path) -> dict[str, float]:
    """Loops are not unrolled, so that one turn of each is one block."""
    target = ["-mtriple=aarch64-linux-gnu", f"-mcpu={cpu}"]

    def estimate(*flags: str) -> float:
        optimized = pipe(["opt-22", "-S", "-O2", "-unroll-count=1", *target, *flags], kernel.read_text())
        report = pipe(
            ["llvm-mca-22", "--json", f"--iterations={ITERATIONS}", *target],
            loop_of(pipe(["llc-22", *target], optimized)),
        )
        return float(json.loads(report)["CodeRegions"][0]["SummaryView"]["TotalCycles"]) / ITERATIONS

    return {"stock": estimate(), "lanepack": estimate(f"-load-pass-plugin={plugin.resolve()}")}
