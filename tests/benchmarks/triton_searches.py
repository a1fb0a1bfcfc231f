"""Four Triton kernels and the configurations that an autotuner would try, for triton_autotune.py."""

import itertools
from collections import namedtuple

import triton
import triton.language as tl


@triton.jit
def window_attention(q, k, v, out, length, window, WIDTH: tl.constexpr, ROWS: tl.constexpr, KEYS: tl.constexpr):
    """Each query sees the `window` keys up to its own, with a bias for their distance. Four heads share their keys."""
    first = tl.program_id(0) * ROWS
    rows, features = first + tl.arange(0, ROWS), tl.arange(0, WIDTH)
    own = (tl.program_id(1) * length + rows[:, None]) * WIDTH + features[None, :]
    common = tl.program_id(1) // 4 * length * WIDTH + features[None, :]
    query = tl.load(q + own)
    largest = tl.full((ROWS,), -1e30, tl.float32)
    weight = tl.zeros((ROWS,), tl.float32)
    mixed = tl.zeros((ROWS, WIDTH), tl.float32)
    for start in range(tl.maximum(first - window, 0), first + ROWS, KEYS):
        keys = start + tl.arange(0, KEYS)
        distance = rows[:, None] - keys[None, :]
        logits = tl.dot(query, tl.trans(tl.load(k + common + keys[:, None] * WIDTH))) * 0.18 - 0.01 * distance
        logits = tl.where((distance >= 0) & (distance < window), logits, -1e30)
        before, largest = largest, tl.maximum(largest, tl.max(logits, 1))
        shares, kept = tl.exp2(logits - largest[:, None]), tl.exp2(before - largest)
        weight = weight * kept + tl.sum(shares, 1)
        mixed = tl.dot(shares.to(tl.float16), tl.load(v + common + keys[:, None] * WIDTH), mixed * kept[:, None])
    tl.store(out + own, (mixed / weight[:, None]).to(tl.float16))


@triton.jit
def implicit_conv(x, w, out, side, channels, PIXELS: tl.constexpr, OUTPUTS: tl.constexpr, DEPTH: tl.constexpr):
    """A 3x3 convolution of padded images whose channels come last."""
    pixels = tl.program_id(0) * PIXELS + tl.arange(0, PIXELS)
    outputs = tl.program_id(1) * OUTPUTS + tl.arange(0, OUTPUTS)
    corner = (pixels // (side * side) * (side + 2) + pixels // side % side) * (side + 2) + pixels % side
    sums = tl.zeros((PIXELS, OUTPUTS), tl.float32)
    for start in range(0, 9 * channels, DEPTH):
        tap, inner = start // channels, tl.arange(0, DEPTH)
        at = (corner + tap // 3 * (side + 2) + tap % 3) * channels + tl.multiple_of(start % channels, DEPTH)
        weights = tl.load(w + (start + inner)[:, None] * channels + outputs[None, :])
        sums = tl.dot(tl.load(x + at[:, None] + inner[None, :]), weights, sums)
    tl.store(out + pixels[:, None] * channels + outputs[None, :], tl.maximum(sums, 0).to(tl.float16))


@triton.jit
def row_entropy(x, out, width, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    mass = tl.zeros((ROWS, COLUMNS), tl.float32)
    moment = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, width, COLUMNS):
        logits = tl.load(x + rows[:, None] * width + start + tl.arange(0, COLUMNS)[None, :]).to(tl.float32)
        shares = tl.exp(logits)
        mass, moment = mass + shares, moment + shares * logits
    total = tl.sum(mass, 1)
    tl.store(out + rows, (tl.log(total) - tl.sum(moment, 1) / total).to(tl.float16))


@triton.jit
def low_rank_product(x, w, out, inputs, outputs, ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr):
    """A batch of products with few columns, added to what is there."""
    rows = (tl.program_id(2) * tl.num_programs(0) + tl.program_id(0)) * ROWS + tl.arange(0, ROWS)
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, inputs, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        weights = tl.load(w + (tl.program_id(2) * inputs + inner)[:, None] * outputs + columns[None, :])
        sums = tl.dot(tl.load(x + rows[:, None] * inputs + inner[None, :]), weights, sums)
    at = out + rows[:, None] * outputs + columns[None, :]
    tl.store(at, (0.5 * tl.load(at) + sums).to(tl.float16))


def every(num_warps, num_stages=(3,), **sizes):
    return [
        triton.Config(dict(zip(sizes, chosen)), num_warps=warps, num_stages=stages)
        for warps, stages, *chosen in itertools.product(num_warps, num_stages, *sizes.values())
    ]


# `tensors` are the shapes of the first arguments, all of float16, and `numbers` are the others.
Search = namedtuple("Search", "kernel grid tensors numbers configs")
SEARCHES = {
    "window_attention": Search(
        window_attention,
        lambda meta: (meta["length"] // meta["ROWS"], 32),
        [(32, 8192, 64), (8, 8192, 64), (8, 8192, 64), (32, 8192, 64)],
        {"length": 8192, "window": 1024, "WIDTH": 64},
        every([4, 8], [2, 3], ROWS=[64, 128], KEYS=[16, 32, 64]),
    ),
    "implicit_conv": Search(
        implicit_conv,
        lambda meta: (32 * 32 * 32 // meta["PIXELS"], meta["channels"] // meta["OUTPUTS"]),
        [(32, 34, 34, 256), (9, 256, 256), (32, 32, 32, 256)],
        {"side": 32, "channels": 256},
        every([4, 8], PIXELS=[64, 128, 256], OUTPUTS=[64, 128], DEPTH=[32, 64]),
    ),
    "row_entropy": Search(
        row_entropy,
        lambda meta: (2048 // meta["ROWS"],),
        [(2048, 32768), (2048,)],
        {"width": 32768},
        every([2, 4, 8], ROWS=[1, 2, 8], COLUMNS=[128, 512, 2048]),
    ),
    "low_rank_product": Search(
        low_rank_product,
        lambda meta: (1024 // meta["ROWS"], meta["outputs"] // meta["COLUMNS"], 12),
        [(12, 1024, 4096), (12, 4096, 64), (12, 1024, 64)],
        {"inputs": 4096, "outputs": 64},
        every([4], [2, 4], ROWS=[32, 64, 128], COLUMNS=[32, 64], DEPTH=[64, 128]),
    ),
}
