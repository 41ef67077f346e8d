"""llvm-mca's cycles for a row's dot product on an AArch64 CPU, for examples/gguf and for ggml.

qemu runs each kernel once, and llvm-mca gets the instructions that ran. So loops may be nested or unrolled in any way.
"""

import argparse
import json
import re
from pathlib import Path

from common import ROOT, Table, run

ITERATIONS = 4
# Calls one kernel on a row of 4,096 zeros; none branches on its data. ggml's kernels also need the other symbols.
START = """
void KERNEL();
static char row[8192];
float ggml_table_f32_f16[1 << 16], ggml_table_f32_e8m0_half[256];
int ggml_cpu_get_sve_cnt(void) { return 16; }
void _start(void) {
  float sum;
  KERNEL(ARGUMENTS);
  __asm__ volatile("mov x0, 0; mov x8, 93; svc 0");
}
"""


def cycles(scratch: Path, kernels: Path, name: str, arguments: str, cpu: str) -> float:
    program, log = scratch / "program", scratch / "log"
    link = ["-nostdlib", "-static", "-fuse-ld=lld", "-Wl,--gc-sections", f"-DKERNEL={name}", f"-DARGUMENTS={arguments}"]
    run("clang-22", "--target=aarch64-linux-gnu", "-O2", "-w", *link, kernels, "-xc", "-", "-o", program, text=START)
    run("qemu-aarch64", "-cpu", "max,sve128=on", "-singlestep", "-d", "exec,nochain", "-D", log, program)
    listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", program)
    # A target's address means nothing out of its place.
    lines = re.findall(r"^ *(\w+):\s+(.*)$", re.sub(r"0x\w+ <.*", ".", listing), re.MULTILINE)
    instructions = {int(address, 16): text for address, text in lines}
    trace = [instructions[int(address, 16)] for address in re.findall(r"\[\w+/(\w+)/", log.read_text())]
    # llvm-mca charges 100 cycles for a call.
    text = "\n".join(line for line in trace if line.split()[0] not in ("bl", "ret", "svc"))
    report = run("llvm-mca-22", "--json", f"--iterations={ITERATIONS}", "-mtriple=aarch64", f"-mcpu={cpu}", text=text)
    return float(json.loads(report)["CodeRegions"][0]["SummaryView"]["TotalCycles"]) / ITERATIONS


def compare(scratch: Path, kernels: Path, ggml: Path, formats: dict[str, str], options: argparse.Namespace) -> Table:
    """ggml has kernels for NEON and for SVE, and gets the better figure."""
    cpu = options.estimate

    def build(output: Path, source: Path, *flags: str | Path) -> Path:
        """ggml's objects stay beside its source, for the next run."""
        if not output.exists():
            run("clang-22", "--target=aarch64-linux-gnu", "-ffunction-sections", "-c", *flags, source, "-o", output)
        return output

    plugin = f"-fpass-plugin={options.plugin.resolve()}"
    ours = build(scratch / "ours.o", kernels, "-O2", f"-mcpu={cpu}", "-I", ROOT / "include", plugin)
    flags = ["-O3", "-w", "-DNDEBUG", "-isystem", "/usr/aarch64-linux-gnu/include"]
    flags += [f"-I{ggml / folder}" for folder in ("include", "src", "src/ggml-cpu")]
    source = ggml / "src/ggml-cpu/arch/arm/quants.c"
    theirs = [build(ggml / f"{cpu}{sve}.o", source, *flags, f"-mcpu={cpu}{sve}") for sve in ("", "+nosve")]

    table: Table = {}
    for name, activations in formats.items():
        own = cycles(scratch, ours, f"dot_{name}", "4096, &sum, row, row", cpu)
        symbol, arguments = f"ggml_vec_dot_{name}_{activations}", "4096, &sum, 0L, row, 0L, row, 0L, 1"
        best = min(cycles(scratch, each, symbol, arguments, cpu) for each in theirs)
        table[name] = {"lanepack": own, "ggml": best, "ratio": own / best}
    return table
