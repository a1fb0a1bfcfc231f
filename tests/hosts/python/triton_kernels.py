"""Small Triton kernels for the tests."""

import triton
import triton.language as tl


@triton.jit
def scale(x, y, n, stride, factor, bias=None, BLOCK: tl.constexpr = 1024):
    tl.static_assert(BLOCK >= 32)
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + at * stride, mask=at < n) * factor  # The strided load.
    tl.store(y + at, values, mask=at < n)


@triton.jit
def sum_rows(x, lengths, y, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    total = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, tl.load(lengths + row), BLOCK):
        total += tl.load(x + row * 65536 + start + tl.arange(0, BLOCK))
    tl.store(y + row, tl.sum(total))


@triton.jit
def multiply(a, b, c, N: tl.constexpr, TILE: tl.constexpr):
    span = tl.arange(0, TILE)
    rows, columns = tl.program_id(0) * TILE + span, tl.program_id(1) * TILE + span
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, N, TILE):
        left = tl.load(a + rows[:, None] * N + k + span[None, :])
        total = tl.dot(left, tl.load(b + (k + span[:, None]) * N + columns[None, :]), total)
    tl.store(c + rows[:, None] * N + columns[None, :], total)


@triton.jit
def copy_tiles(source, target, sizes):
    row = tl.program_id(0) * sizes[0]
    target.store([row, 0], source.load([row, 0]))


@triton.jit
def causal_attention(q, k, v, out, length, scale, WIDTH: tl.constexpr, ROWS: tl.constexpr, KEYS: tl.constexpr):
    first = tl.program_id(0) * ROWS
    rows, features = first + tl.arange(0, ROWS), tl.arange(0, WIDTH)
    head = tl.program_id(1) * length * WIDTH + features[None, :]
    query = tl.load(q + head + rows[:, None] * WIDTH)
    largest = tl.full((ROWS,), -1e30, tl.float32)
    weight = tl.zeros((ROWS,), tl.float32)
    mixed = tl.zeros((ROWS, WIDTH), tl.float32)
    for start in range(0, first + ROWS, KEYS):
        keys = start + tl.arange(0, KEYS)
        logits = tl.dot(query, tl.trans(tl.load(k + head + keys[:, None] * WIDTH))) * scale
        logits = tl.where(keys[None, :] <= rows[:, None], logits, -1e30)
        before, largest = largest, tl.maximum(largest, tl.max(logits, 1))
        shares, kept = tl.exp2(logits - largest[:, None]), tl.exp2(before - largest)
        weight = weight * kept + tl.sum(shares, 1)
        mixed = tl.dot(shares.to(tl.float16), tl.load(v + head + keys[:, None] * WIDTH), mixed * kept[:, None])
    tl.store(out + head + rows[:, None] * WIDTH, (mixed / weight[:, None]).to(tl.float16))
