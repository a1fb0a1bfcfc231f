// A GPU as data: the limits that decide occupancy, and the constants of the timing model, each with its origin.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace warpgauge {

// clang-format off
#define WARPGAUGE_LIMITS(X) \
  X(sm_count) X(sub_cores) X(max_warps_per_sm) X(max_blocks_per_sm) X(max_threads_per_block) \
  X(registers_per_sm) X(max_registers_per_block) X(max_registers_per_thread) X(register_unit) \
  X(register_check_sub_cores) X(shared_memory_per_sm) X(max_shared_memory_per_block) \
  X(max_shared_memory_per_block_opt_in) X(reserved_shared_memory) X(shared_memory_unit) X(barriers_per_sm) \
  X(max_cluster_size) X(l1_bytes) X(l2_bytes) X(memory_mib)

// Times are in SM cycles unless the name says otherwise. An interval is the time for which one warp instruction
// holds a sub-core's pipe. docs/calibration.md says how each is measured.
#define WARPGAUGE_TIMING(X) \
  X(sm_clock_mhz, "The SM clock under load.") \
  X(fp32_interval, "FFMA, FADD and FMUL.") \
  X(alu_interval, "Integer adds, logic, shifts, comparisons and selects.") \
  X(imad_interval, "Integer multiplies.") \
  X(fp16_interval, "Packed half-precision arithmetic.") \
  X(fp64_interval, "Double-precision arithmetic.") \
  X(sfu_interval, "Special functions, conversions and bit counts.") \
  X(tensor_interval, "One 16x8x16 product of halves that sums in floats, or as many bytes of another type.") \
  X(tensor_half_interval, "The same if it sums in halves or integers, which GeForce cards do twice as fast.") \
  X(tensor_double_interval, "One 8x8x4 product of doubles.") \
  X(tensor_latency, "From a matrix product leaving its pipe to its result.") \
  X(tensor_clock_fraction, "The part of the SM clock that is left while tensor cores are in use.") \
  X(tensor_loaded_clock_fraction, "The same while all of them are busy, on random data that streams from L2.") \
  X(group_product_interval, "For each 8 columns of a product of 64 rows and 32 bytes (wgmma, tcgen05).") \
  X(group_product_latency, "From the end of such a product to the instruction after a wait for it.") \
  X(group_product_entries, "Such products that a sub-core can have waiting.") \
  X(bulk_latency, "What a bulk copy (TMA) into shared memory takes longer than a load.") \
  X(bulk_store_latency, "From a bulk copy out of shared memory to its source being free.") \
  X(bulk_row_interval, "SM cycles for each short row of a bulk copy.") \
  X(bulk_bytes, "Bytes a cycle that one SM alone can fetch with bulk copies.") \
  X(phase_test_latency, "A test of an mbarrier whose phase is complete.") \
  X(phase_latency, "From the last arrival at an mbarrier to the instruction after a wait for it.") \
  X(cluster_barrier_latency, "The same for a cluster's barrier.") \
  X(remote_shared_latency, "A load from the shared memory of another block of the cluster.") \
  X(remote_shared_interval, "SM cycles for each 128 bytes of such loads.") \
  X(fp64_latency, "From one DFMA to the next that needs its result.") \
  X(sfu_latency, "The same for a special function.") \
  X(shuffle_latency, "The same for a shuffle.") \
  X(special_register_latency, "Reading a thread or block index.") \
  X(constant_latency, "An indexed load from constant memory that hits.") \
  X(constant_miss_latency, "A load from constant memory that misses the SM's own cache, but not the GPC's.") \
  X(instruction_miss_latency, "What a jump costs more when its target has not been fetched yet.") \
  X(instruction_fetch_interval, "SM cycles for each instruction of a loop that outgrows the SM's cache.") \
  X(branch_latency, "From a taken branch to the next instruction.") \
  X(barrier_latency, "From the last arrival at a block barrier to the next instruction.") \
  X(barrier_interval, "SM cycles for each warp that arrives at a block barrier.") \
  X(shared_latency, "A shared-memory load without bank conflicts.") \
  X(l1_latency, "A global load that hits L1.") \
  X(l2_latency, "A global load that hits L2.") \
  X(dram_latency, "A global load that misses L2, on an idle GPU.") \
  X(texture_latency, "A texture fetch that hits.") \
  X(atomic_latency, "A global atomic that returns a value, without contention.") \
  X(fence_latency, "A device-wide memory fence.") \
  X(shared_interval, "SM cycles for one 4-byte shared-memory load without bank conflicts.") \
  X(bank_interval, "SM cycles for each 128 bytes of a wider load, and for each turn of a bank conflict.") \
  X(shuffle_interval, "SM cycles for one shuffle.") \
  X(constant_interval, "SM cycles for one 4-byte LDC whose lanes read one address.") \
  X(table_walk_interval, "SM cycles for a ULDC.64 at an index, while many blocks are at different places of a table.") \
  X(special_register_interval, "SM cycles for one S2R or S2UR of a block index.") \
  X(l1_interval, "SM cycles for one coalesced 4-byte global load that hits L1.") \
  X(l1_line_interval, "SM cycles for each line of a global load that hits L1, all in the same banks.") \
  X(l1_sweep_interval, "SM cycles for a load of several sectors, where warps go through many lines of L1.") \
  X(l1_fill_interval, "For L1 to take in a whole line.") \
  X(texture_interval, "SM cycles for one unfiltered 2D fetch of a warp.") \
  X(shared_atomic_interval, "SM cycles for each lane of a shared-memory atomic on one address.") \
  X(shared_retry_interval, "Between floating-point atomics of different warps on one word of shared memory.") \
  X(sm_read_bytes, "Bytes a cycle that one SM alone can read from L2.") \
  X(sm_write_bytes, "Bytes a cycle that one SM alone can write to L2.") \
  X(l2_read_bytes, "Bytes a cycle that all SMs can read from L2, in whole lines.") \
  X(l2_merge_gain, "How many times as much they get if many blocks read the same lines, whose requests merge.") \
  X(l2_write_bytes, "Bytes a cycle that all SMs can write to L2, in whole lines.") \
  X(l2_scattered_reads, "Lone sectors a cycle that all SMs can read from L2.") \
  X(l2_scattered_writes, "Lone 4-byte words a cycle that all SMs can write to L2.") \
  X(l2_shared_fraction, "The part of L2 that data read by all SMs can fill before it starts to miss.") \
  X(dram_read_gbps, "GB/s of a stream of reads.") \
  X(dram_copy_gbps, "GB/s, read and written together, of a copy.") \
  X(dram_scattered_gbps, "GB/s of reads at random places, counting 64 bytes for each.") \
  X(dram_queue_latency, "What a read waits more while other reads use half of the DRAM bandwidth.") \
  X(dram_mixed_queue_latency, "The same while a copy uses half of it.") \
  X(dram_refresh_fraction, "The part of DRAM reads that meets a refresh.") \
  X(dram_refresh_wait, "The longest wait for one, as a multiple of the latency.") \
  X(atomic_float_interval, "Cycles between floating-point atomics of different warps on one address.") \
  X(atomic_address_interval, "Cycles between integer atomics of different warps on one address.") \
  X(atomic_sector_interval, "For one slice of L2 to update a sector.") \
  X(atomic_double_interval, "The same with double-precision additions.") \
  X(atomic_sectors, "Sectors a cycle that all SMs can update with atomics at scattered addresses.") \
  X(block_dispatch_ns, "Nanoseconds between the starts of two blocks over the whole GPU, after the first wave.") \
  X(warp_launch_interval, "SM cycles to start each warp of a block.") \
  X(block_refill_latency, "From the end of a block to the start of the next in its place.") \
  X(launch_overhead_ns, "Nanoseconds of a launch in which no SM has work.")

// Sizes of queues and tables, and what else no microbenchmark measures. Each one's origin says how it is known.
#define WARPGAUGE_STRUCTURE(X) \
  X(rated_clock_mhz, "The boost clock on the card's data sheet.") \
  X(dram_peak_gbps, "GB/s of its memory bus.") \
  X(global_queue_entries, "Global accesses that a sub-core can have waiting before its warps are throttled.") \
  X(shared_queue_entries, "The same for shared memory, shuffles and constants.") \
  X(sfu_queue_entries, "The same for special functions.") \
  X(texture_queue_entries, "The same for texture fetches.") \
  X(operand_slack, "How far an instruction may issue ahead of the reads of its registers.") \
  X(operand_read_latency, "From an instruction leaving its queue to its source registers being free.") \
  X(wide_multiply_dispatch, "For which a 64-bit product keeps its sub-core from issuing.") \
  X(uniform_interval, "An instruction of the uniform data path.") \
  X(uniform_latency, "From such an instruction to its result.") \
  X(reduction_passes, "Shuffles that one REDUX costs.") \
  X(fetch_instructions, "Instructions that are fetched at a time.") \
  X(instruction_cache_bytes, "An SM's cache for code.") \
  X(constant_line_bytes, "Constants at fixed places that are fetched at a time.") \
  X(constant_cache_bytes, "Each of an SM's two caches, for constants at fixed and at indexed places.") \
  X(table_walk_places, "Blocks of a sub-core that can walk a table of constants without slowing each other.") \
  X(drain_latency, "From a warp's last store leaving L1 to the end of the warp.") \
  X(first_wave_gap, "Between the starts of two blocks on one SM, beside the time for their warps.") \
  X(dispatch_burst, "Blocks that one SM can be sent in a burst while others are not asking.") \
  X(overlapping_blocks, "Blocks beyond the occupancy limit that can start in the slots of ended warps.") \
  X(unretired_blocks, "Ended blocks of one SM that can wait for the dispatcher to take note of them.") \
  X(sm_speed_spread, "The share by which the fastest and the slowest SM differ from the mean.") \
  X(sm_memory_spread, "The further share while they wait on memory, which is nearer to some.") \
  X(timestamp_ns, "Nanoseconds that a profiler's duration holds beyond the launch overhead.") \
  X(l1_tags, "Lines that L1 looks up in a cycle.") \
  X(l1_ways, "Lines in each of L1's sets.") \
  X(l1_crossing_interval, "What a request loses for each further line that it spans.") \
  X(l1_most_crossing, "The most that it loses so.") \
  X(texture_row_interval, "For each line of a fetch that interpolates between rows.") \
  X(writes_in_flight, "Lines of stores and atomics that an SM can have on their way to L2.") \
  X(l2_partitions, "Parts of L2, each of which keeps its own copy of what its SMs read.") \
  X(l2_slice_bytes, "Consecutive bytes that lie in one slice of L2.") \
  X(l2_dirty_fraction, "The part of the usable L2 that dirty lines fill before they are written back.") \
  X(l2_latency_spread, "The share by which hits in the far and the near half of L2 differ from the mean.") \
  X(shared_wait_fraction, "The part of data read by all blocks at once that each waits for from DRAM.")
// clang-format on

struct Limits {
#define WARPGAUGE_MEMBER(name) int name = 0;
  WARPGAUGE_LIMITS(WARPGAUGE_MEMBER)
#undef WARPGAUGE_MEMBER
  std::vector<int> carveouts;  ///< The sizes that an SM's shared memory can have, in bytes, rising.
  std::vector<int> gpc_sizes;  ///< The SMs in each GPC; empty if not known.
};

struct Timing {
#define WARPGAUGE_MEMBER(name, meaning) double name = 0;
  WARPGAUGE_TIMING(WARPGAUGE_MEMBER)
  WARPGAUGE_STRUCTURE(WARPGAUGE_MEMBER)
#undef WARPGAUGE_MEMBER
};

/// The most entries that a queue of the model can have.
inline constexpr int kDeepestQueue = 64;

struct TimingConstant {
  std::string_view name;
  double Timing::* member;
  std::string_view meaning;
};
/// Those that `calibrate` measures.
std::span<const TimingConstant> timing_constants();
std::span<const TimingConstant> structure_constants();

struct ConstantOrigin {
  enum class Kind {
    documented,
    calibrated,
    inherited,  ///< From another card or architecture, which `source` starts with.
    inferred,   ///< From profiled launches, or from what is documented.
    assumed,    ///< Nothing has measured it.
  };

  Kind kind = Kind::documented;
  double spread = 0;   ///< Of the calibration's readings, relative to the value.
  std::string source;  ///< The document or the observation, where it is not a microbenchmark.
};

/// How far predicted durations have been from timed ones: on this card, or else on cards of its architecture.
struct TimingCheck {
  double error_percent = 0;  ///< The mean of the absolute errors.
  std::string against;
  std::map<std::string, double> kernels;  ///< The error of each, in percent, if the check is this card's own.
};

struct Device {
  std::string name;
  int major = 0;
  int minor = 0;
  std::string stands_for;  ///< For a bare compute capability: the card whose size and speed it assumes.
  std::string sized_from;  ///< For a card that is not built in: the one that gave all but its size.
  Limits limits;
  Timing timing;
  std::map<std::string, ConstantOrigin, std::less<>> origins;  ///< Of each constant in `timing`.
  std::optional<TimingCheck> checked;
  std::vector<std::string> skipped;  ///< Members and constants in its file that this release does not know.

  int architecture() const { return major * 10 + minor; }
  std::string compute_capability() const { return fmt::format("{}.{}", major, minor); }
  /// Whether most of the timing constants were measured on such a card.
  bool calibrated() const;
  /// Multiply-adds of dense halves into floats that an SM's tensor cores do in a cycle, with their best instruction.
  double half_fma_per_sm_cycle() const;
};

inline constexpr int kDeviceVersion = 1;

/// Reads a device file. What it leaves out comes from the built-in device that it `inherits`.
Result<Device> parse_device(std::string_view text);
/// A device file that stands alone.
std::string to_json_text(const Device& device);

/// A built-in device by name ("H100", "rtx 4090") or compute capability ("sm_86", "8.6").
Result<Device> builtin_device(std::string_view name);
/// The built-in device for a GPU that the driver calls `name`; failing that, the one for its compute capability.
Result<Device> builtin_device_like(std::string_view name, int major, int minor);
std::vector<std::string> builtin_device_names();

}  // namespace warpgauge
