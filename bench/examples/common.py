"""What the races of the examples share."""

import ctypes
import os
import statistics
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
CACHE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))

# Figures by row and column.
Table = dict[str, dict[str, float]]


def run(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, text=True).stdout


def load(scratch: Path, source: Path, *flags: str) -> ctypes.CDLL:
    library = scratch / f"{source.stem}.so"
    run("clang-22", "-O2", "-shared", "-fPIC", "-I", ROOT / "include", *flags, source, "-o", library)
    return ctypes.CDLL(str(library))


def print_table(title: str, rows: Table) -> None:
    columns = list(next(iter(rows.values())))
    means = {column: statistics.geometric_mean(row[column] for row in rows.values()) for column in columns}
    print(f"| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in (rows | {"**geometric mean**": means}).items():
        print(f"| {name} | {' | '.join(f'{figure:.{2 if figure < 10 else 0}f}' for figure in row.values())} |")
