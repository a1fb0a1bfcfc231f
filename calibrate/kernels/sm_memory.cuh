// The memories inside an SM: constant cache, shared memory, L1 and the texture unit.
#pragma once

#include "calibrate/kernels/stopwatch.cuh"

namespace warpgauge::calibrate {

/// Each link holds the byte offset of the next. The first leads to itself. The others form a ring that falls in one
/// set of the SM's constant cache and so always misses it, but fits in the cache behind.
struct ConstantChain {
  static constexpr uint32_t kRingLinks = 16;
  uint32_t words[kRingLinks + 1][kConstantLinkBytes / 4] = {};

  constexpr ConstantChain() {
    for (uint32_t i = 1; i <= kRingLinks; ++i) words[i][0] = (i % kRingLinks + 1) * kConstantLinkBytes;
  }
};
__constant__ ConstantChain constant_chain;

__device__ inline uint32_t next_constant_link(uint32_t offset) {
  return *reinterpret_cast<const uint32_t*>(reinterpret_cast<const char*>(&constant_chain) + offset);
}

/// Starts at the link `stride` bytes in.
MICROBENCHMARK(constant_chase) {
  uint32_t offset = probe.stride + threadIdx.x * probe.zero;
  time_steps<4 * kAccessesPerRound>(probe, [&](int) { offset = next_constant_link(offset); });
  keep(probe, offset);
}

MICROBENCHMARK(constant_loads) {
  uint32_t offset = threadIdx.x * probe.zero * sizeof(uint32_t), sum = 0;
  time_steps<kAccessesPerRound>(probe, [&](int i) {
    sum += next_constant_link(offset + i * kVectorBytes);
    if (i == kAccessesPerRound - 1) offset += probe.zero;
  });
  keep(probe, sum);
}

__constant__ float constant_table[kTableWords];

/// The assembler reads two words at a time, into uniform registers.
MICROBENCHMARK(table_walk) {
  float x = threadIdx.x;
  for (int round = 0; round < static_cast<int>(probe.rounds); ++round) {
    for (int word = 0; word < static_cast<int>(probe.extent); ++word) x = x * x + constant_table[word];
  }
  keep(probe, __float_as_uint(x));
}

__device__ inline uint32_t load_shared(uint32_t address) {
  uint32_t value;
  asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(value) : "r"(address) : "memory");
  return value;
}

/// The address of a word of shared memory for this thread alone, which holds that address.
__device__ inline uint32_t own_shared_word() {
  __shared__ uint32_t words[1024];
  return words[threadIdx.x] = __cvta_generic_to_shared(&words[threadIdx.x]);
}

MICROBENCHMARK(shared_chase) {
  uint32_t address = own_shared_word();
  time_steps<4 * kAccessesPerRound>(probe, [&](int) { address = load_shared(address); });
  keep(probe, address);
}

MICROBENCHMARK(shared_loads) {
  const uint32_t address = own_shared_word();
  uint32_t sum = 0;
  time_steps<kAccessesPerRound>(probe, [&](int) { sum += load_shared(address); });
  keep(probe, sum);
}

/// Each lane reads 16 bytes of its own, so a load makes four passes through the banks.
MICROBENCHMARK(wide_shared_loads) {
  __shared__ uint4 vectors[1024];
  vectors[threadIdx.x] = {};
  const uint32_t address = __cvta_generic_to_shared(&vectors[threadIdx.x]);
  uint32_t sum = 0;
  time_steps<kAccessesPerRound>(probe, [&](int) {
    uint4 v;
    asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                 : "r"(address)
                 : "memory");
    sum += v.x ^ v.y ^ v.z ^ v.w;
  });
  keep(probe, sum);
}

// The compiler would add the lanes up first if it could see that they share an address.
MICROBENCHMARK(shared_atomics) {
  __shared__ uint32_t counters[32];
  time_steps<kAccessesPerRound>(probe, [&](int) { atomicAdd(&counters[threadIdx.x * probe.zero], threadIdx.x); });
  keep(probe, counters[0]);
}

/// Each lane has a word of its own, and all warps have the same words. Such an atomic is a loop round a swap.
MICROBENCHMARK(shared_float_atomics) {
  __shared__ float sums[kLanes];
  sums[threadIdx.x % kLanes] = 0;
  time_rounds(probe, [&] { atomicAdd(&sums[threadIdx.x % kLanes], 1.0F); });
  keep(probe, __float_as_uint(sums[0]));
}

/// Lanes read words that are `stride` bytes apart.
MICROBENCHMARK(l1_loads) {
  const char* address = probe.memory + threadIdx.x % kLanes * probe.stride;
  uint32_t sum = 0;
  time_steps<kAccessesPerRound>(probe, [&](int i) {
    sum += __ldca(reinterpret_cast<const uint32_t*>(address + i * kLineBytes));
    if (i == kAccessesPerRound - 1) address += probe.zero;
  });
  keep(probe, sum);
}

/// Beside shared loads that keep the banks busy, each warp goes round `extent` lines, a power of two.
MICROBENCHMARK(l1_fills) {
  const uint32_t address = own_shared_word();
  uint32_t index = threadIdx.x, sum = 0;
  const auto* words = reinterpret_cast<const uint32_t*>(probe.memory);
  time_rounds(probe, [&] {
    uint32_t loaded[kAccessesPerRound];
    for (int i = 0; i < kAccessesPerRound; ++i) loaded[i] = __ldca(words + index + i * 1024);
#pragma unroll
    for (int i = 0; i < 4 * kAccessesPerRound; ++i) sum += load_shared(address);
    for (const uint32_t value : loaded) sum += value;
    index = (index + kAccessesPerRound * 1024) & (probe.extent * kLanes - 1);
  });
  keep(probe, sum);
}

/// The texture holds zeros.
MICROBENCHMARK(texture_chase) {
  float x = threadIdx.x;
  time_steps<kAccessesPerRound>(probe, [&](int) { x = tex2D<float>(probe.texture, x, 0.0F); });
  keep(probe, __float_as_uint(x));
}

MICROBENCHMARK(texture_fetches) {
  float x = threadIdx.x % kLanes, sum = 0;
  time_steps<kAccessesPerRound>(probe, [&](int i) {
    sum += tex2D<float>(probe.texture, x, i);
    if (i == kAccessesPerRound - 1) x += __uint_as_float(probe.zero);
  });
  keep(probe, __float_as_uint(sum));
}

}  // namespace warpgauge::calibrate
