// What the host and the microbenchmark kernels agree on: their one parameter, and what they write back.
// Compiled by both nvcc and the host compiler.
#pragma once

#include <cstdint>

namespace warpgauge::calibrate {

/// When and where one block (or one warp) did its timed work.
struct Stamp {
  uint64_t first_cycle;
  uint64_t cycles;
  uint64_t nanoseconds;
  uint32_t sm;
  uint32_t result;  ///< Written only so that the compiler keeps the work.
};

struct Probe {
  Stamp* stamps;
  char* memory;
  uint64_t texture;
  const void* tensor_map;  ///< Of the first kTensorRows lines of `memory`, as rows of halves.
  uint32_t rounds;
  uint32_t extent;  ///< How many units of `memory` the kernel ranges over. Each kernel names its unit.
  uint32_t stride;
  uint32_t zero;  ///< A 0 that the compiler cannot see.
};

inline constexpr int kLanes = 32;
inline constexpr int kArithmeticPerRound = 256;  ///< Enough that the loop's own instructions cost about 1%.
inline constexpr int kAccessesPerRound = 16;
inline constexpr int kDoubleProductsPerRound = 32;  ///< Of 8x8x4. Few, since a GeForce takes 512 cycles for each.
inline constexpr int kStretches = 16;               ///< Of code, in the kernels that jump.
inline constexpr int kConstantLinkBytes = 1024;
inline constexpr uint32_t kTableWords = 512;
inline constexpr int kLineBytes = 128;
inline constexpr int kSectorBytes = 32;
inline constexpr int kBurstBytes = 64;  ///< The least that L2 fetches from DRAM.
inline constexpr int kVectorBytes = 16;
inline constexpr int kRowBytes = kLanes * kVectorBytes;  ///< A vector for each lane of a warp.
inline constexpr int kVectorsPerThread = 4;              ///< In the kernels that stream through DRAM.
inline constexpr int kTextureSide = 64;
inline constexpr int kLinesAWarp = 8, kFewLines = 8, kManyLines = 128;  ///< Of which a block waits for the slowest.
inline constexpr int kLongLoop = 4096;  ///< Instructions: twice what an H100's SM caches.
inline constexpr int kTensorRows = 1 << 16;
inline constexpr int kBoxesPerRound = 48;
inline constexpr int kTileBytes = 128 * kLineBytes, kTilesBytes = 4 * kTileBytes;  ///< In shared memory.
inline constexpr int kPanelBytes = 256 << 10, kPanelReaders = 64;

}  // namespace warpgauge::calibrate
