"""Writes Parquet files with pyarrow in the current folder, each beside the text of what pyarrow reads back."""

import random
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

RANDOM = random.Random(1)


def write(name: str, values: list[Any], nullable: bool = True, **options: Any) -> None:
    schema = pa.schema([pa.field("numbers", pa.int32(), nullable), pa.field("other", pa.string())])
    path = Path(f"{name}.parquet")
    pq.write_table(pa.table([values, ["x"] * len(values)], schema=schema), path, **{"compression": "none"} | options)
    read = pq.read_table(path).column(0).to_pylist()
    path.with_suffix(".txt").write_text("".join(f"{'null' if value is None else value}\n" for value in read))


def numbers(distinct: int, count: int) -> list[int]:
    choices = RANDOM.sample(range(-(2**31), 2**31), distinct)
    return (choices + RANDOM.choices(choices, k=count))[:count]


for bits in range(17):
    write(
        f"{bits} bits",
        numbers(2**bits, 2**bits + 37 * bits + 3),
        bits % 2 == 0,
        data_page_version=f"{1 + bits // 2 % 2}.0",
    )
for length in (0, 1, 7, 33):
    write(f"{length} rows", numbers(5, length))
write("nulls", [RANDOM.choice([None, value]) for value in numbers(100, 3001)] + [None] * 99 + [7] * 99)
write("pages and groups", numbers(300, 9001), row_group_size=4000, data_page_size=512)
write("dictionary overflows", numbers(5000, 9001), dictionary_pagesize_limit=4096)
write("refused snappy", numbers(5, 50), compression="snappy")
write("refused deltas", numbers(5, 50), use_dictionary=False, column_encoding={"numbers": "DELTA_BINARY_PACKED"})
