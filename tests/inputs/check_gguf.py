"""Checks examples/gguf against PyPI's gguf, which is ggml's own reference. The arguments run gguf_driver.c.

That package cannot convert q1_0, q8_1 or q8_K, so their layouts are stated here.
"""

import struct
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import gguf
import numpy as np

Array = Any
WEIGHTS = ["q4_0", "q4_1", "q5_0", "q5_1", "q2_K", "q3_K", "q4_K", "q5_K", "q6_K"]
WEIGHTS += ["iq4_nl", "iq4_xs", "mxfp4", "tq2_0", "q1_0"]
QUANTIZED = ["q4_0", "q4_1", "q5_0", "q5_1", "mxfp4", "tq2_0", "q1_0", "q8_0", "q8_1", "q8_K"]
# Where a block's scales in `half` start. Other formats have one, at 0.
HALVES = {"q4_1": [0, 2], "q5_1": [0, 2], "q2_K": [80, 82], "q3_K": [108], "q4_K": [0, 2], "q5_K": [0, 2]}
HALVES |= {"q6_K": [208], "tq2_0": [64], "mxfp4": []}
DOT, DEQUANTIZE, QUANTIZE = range(3)
RANDOM = np.random.default_rng(1)


@dataclass
class Case:
    kind: int
    format: str
    n: int
    operands: tuple[bytes, bytes]
    expected: Array
    tolerance: float = 0

    def request(self) -> bytes:
        index = (QUANTIZED if self.kind == QUANTIZE else WEIGHTS).index(self.format)
        sizes = [*map(len, self.operands), self.expected.nbytes]
        return struct.pack("<6I", self.kind, index, self.n, *sizes) + b"".join(self.operands)

    def accepts(self, answer: bytes) -> bool:
        got, expected = np.frombuffer(answer, self.expected.dtype), self.expected.ravel()
        if self.kind == QUANTIZE and self.format == "mxfp4":
            # There are two codes for zero.
            got, expected = dequantize("mxfp4", got), dequantize("mxfp4", expected)
        return bool(np.all(abs(got.astype(float) - expected) <= self.tolerance))


def kind_of(name: str) -> Any:
    return gguf.GGMLQuantizationType[name.upper()]


def join(*parts: Array) -> Array:
    return np.hstack([np.ascontiguousarray(part).view(np.uint8) for part in parts])


def dequantize(name: str, blocks: Array) -> Array:
    if name == "q1_0":
        signs = np.unpackbits(blocks[:, 2:], axis=1, bitorder="little").astype(np.float32) * 2 - 1
        return (blocks[:, :2].copy().view(np.float16) * signs).ravel()
    return gguf.quants.dequantize(blocks, kind_of(name)).ravel()


def pack_activations(name: str, scales: Array, quants: Array) -> Array:
    if name == "q8_K":
        return join(scales, quants, quants.reshape(-1, 16, 16).sum(axis=2, dtype=np.int16))
    total = scales * quants.sum(axis=1, keepdims=True).astype(np.float32)
    return join(scales.astype(np.float16), *([total.astype(np.float16)] if name == "q8_1" else []), quants)


def quantize(name: str, rows: Array) -> Array:
    if name == "q1_0":
        mean = abs(rows).cumsum(axis=1)[:, -1:] / 128
        return join(mean.astype(np.float16), np.packbits(rows >= 0, axis=1, bitorder="little"))
    if name in ("q8_1", "q8_K"):
        scales = abs(rows).max(axis=1, keepdims=True) / 127
        inverse = np.divide(1, scales, out=np.zeros_like(scales), where=scales != 0)
        return pack_activations(name, scales, gguf.quants.np_roundf(rows * inverse).astype(np.int8))
    return gguf.quants.quantize(rows, kind_of(name))


def random_blocks(name: str, count: int, filler: int | None) -> Array:
    size = gguf.GGML_QUANT_SIZES[kind_of(name)][1]
    blocks = RANDOM.integers(0, 256, (count, size), np.uint8) if filler is None else np.full((count, size), filler, "B")
    for start in HALVES.get(name, [0]):
        blocks[:, start : start + 2] = RANDOM.uniform(-1, 1, (count, 1)).astype(np.float16).view(np.uint8)
    if name == "mxfp4":
        blocks[:, 0] = RANDOM.integers(124, 130, count)
    return blocks


def weight_cases(name: str) -> Iterator[Case]:
    """Random bytes, and then the extreme weights and activations, which show a sum that saturates."""
    block = gguf.GGML_QUANT_SIZES[kind_of(name)][0]
    activation, group = ("q8_K", 256) if block == 256 else ("q8_1" if name in ("q4_1", "q5_1") else "q8_0", 32)
    yield Case(DOT, name, 0, (b"", b""), np.zeros(1, np.float32))
    trials = [(count, None, None) for count in (1, 2, 3, 4, 5, 8, 11, 19)]
    for count, filler, level in [*trials, *((9, byte, level) for byte in (0, 255) for level in (-128, 127))]:
        n, blocks = count * block, random_blocks(name, count, filler)
        weights = dequantize(name, blocks)
        yield Case(DEQUANTIZE, name, n, (blocks.tobytes(), b""), weights, 2e-7 * abs(weights).max())

        # Scales that are powers of two, and sums of few bits, are exact in `half`.
        scales = np.exp2(RANDOM.integers(-4, 0, (n // group, 1))).astype(np.float32)
        shape = (n // group, group)
        quants = RANDOM.integers(-128, 128, shape, np.int8) if level is None else np.full(shape, level, np.int8)
        terms = weights.astype(float) * (scales * quants).ravel()
        operands = blocks.tobytes(), pack_activations(activation, scales, quants).tobytes()
        yield Case(DOT, name, n, operands, np.float32([terms.sum()]), 1e-6 * abs(terms).sum())


def quantize_case(name: str) -> Case:
    rows = RANDOM.normal(0, 1, (24, gguf.GGML_QUANT_SIZES[kind_of(name)][0])).astype(np.float32)
    rows *= np.exp2(RANDOM.integers(-8, 8, (24, 1))).astype(np.float32)
    rows[0], rows[1], rows[2] = 0, 1.25, abs(rows[2])
    if name != "mxfp4":
        # Extremes of both signs, and ties. For mxfp4, gguf breaks ties towards zero, and the header to the even code.
        rows[3], rows[4] = np.resize([-8, 8, 0.5, -4, 4], rows[3].shape), np.resize([127, -127, 2.5], rows[4].shape)
    return Case(QUANTIZE, name, rows.size, (rows.tobytes(), b""), quantize(name, rows))


def main() -> None:
    cases = [case for name in WEIGHTS for case in weight_cases(name)] + [quantize_case(name) for name in QUANTIZED]
    requests = b"".join(case.request() for case in cases)
    answers = subprocess.run(sys.argv[1:], input=requests, stdout=subprocess.PIPE, check=True).stdout
    assert len(answers) == sum(case.expected.nbytes for case in cases)
    wrong = set()
    for case in cases:
        answer, answers = answers[: case.expected.nbytes], answers[case.expected.nbytes :]
        if not case.accepts(answer):
            wrong.add(f"{['dot', 'dequantize', 'quantize'][case.kind]}_{case.format}")
    if wrong:
        sys.exit(f"wrong: {' '.join(sorted(wrong))}")
    print(f"{len(cases)} cases match")


if __name__ == "__main__":
    main()
