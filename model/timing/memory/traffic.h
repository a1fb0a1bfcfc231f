// What the whole grid asks of L2 and DRAM, which one SM cannot see: how much of a block's data other blocks have
// already fetched, how much stays in L2, and how much of the atomic work falls on one slice.
#pragma once

#include <functional>
#include <map>

#include "model/timing/memory/request_cycles.h"
#include "model/trace/launch_trace.h"

namespace warpgauge {

/// Blocks that start first get to shared data first.
enum class Seniority { oldest, first_wave, later };

/// Shares of the granules that a block touches for the first time.
struct BufferTraffic {
  double read_from_dram = 1;
  /// That it waits for, which is more where other blocks are fetching the same data just then: for each Seniority.
  std::array<double, 3> waits{1, 1, 1};
  bool abuts = false;  ///< See BufferUse. DRAM then sees whole pages, however scattered one request is.
  double written_to_dram = 0;
  double filled_from_dram = 0;  ///< Written in part, so the rest must be read.
  double unmerged = 1;  ///< Of its reads: those that reach L2, and do not merge with a like one of a neighbouring SM.
};

struct Traffic {
  std::map<uint16_t, BufferTraffic> buffers;
  double dram_read_bytes = 0;  ///< For first touches.
  double dram_write_bytes = 0;
  double write_share = 0;        ///< Of all DRAM traffic.
  double hottest_slice = 0;      ///< Its share of the atomic work.
  double l2_capacity_bytes = 0;  ///< That data can count on.
};

/// What is in the caches when the launch starts, by default nothing; and the clock, if it is known.
struct CacheState {
  bool warm = false;                      ///< The launch's data is already in L2, as far as it fits.
  std::optional<double> dram_read_bytes;  ///< As measured. The share of L2 misses is scaled to them.
  std::optional<double> clock_mhz;
  bool in_program = false;  ///< See what_if::InProgram.
};

struct GridContext {
  std::span<const AccessMode> modes;  ///< Of each op.
  double resident_blocks = 1;         ///< On the whole GPU at a time.
  CacheState caches;
};

/// Two slices share each stretch of twice `l2_slice_bytes`, and take its quarters in turn.
inline uint64_t slice_of(uint64_t line, const Timing& timing) {
  const uint64_t quarter = line * kLineBytes * 2 / static_cast<uint64_t>(timing.l2_slice_bytes);
  return quarter / 4 * 2 + quarter % 2;
}

Traffic estimate_traffic(const LaunchTrace& trace, const GridContext& context, const Device& device);

}  // namespace warpgauge
