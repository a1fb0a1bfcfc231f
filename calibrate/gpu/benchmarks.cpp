#include "calibrate/gpu/benchmarks.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "calibrate/fit/statistics.h"

namespace warpgauge::calibrate {
namespace {

using Sampler = std::function<double(Gpu&)>;

constexpr uint32_t kFullBlock = 1024, kFullBlockWarps = kFullBlock / kLanes, kSubCores = 4, kStreamThreads = 256;

uint32_t sms(const Gpu& gpu) { return gpu.limit("sm_count"); }

// Small enough to stay in L2 even where each half of it keeps its own copy.
uint32_t resident_bytes(const Gpu& gpu) { return gpu.limit("l2_bytes") / 4; }

/// One block on every SM: its cycles for each of the `units` of work in a round.
Sampler cycles_per(const char* kernel, uint32_t threads, double units, uint32_t stride = 0) {
  return [=](Gpu& gpu) {
    constexpr uint32_t kRounds = 64;
    return mean_cycles(gpu, {kernel, sms(gpu), threads, {.rounds = kRounds, .stride = stride}}) / kRounds / units;
  };
}

Sampler pipe_interval(const char* kernel) {
  return cycles_per(kernel, kFullBlock, double{kArithmeticPerRound} * kFullBlockWarps / kSubCores);
}

Sampler access_interval(const char* kernel, int units_per_access = 1, uint32_t stride = 0) {
  return cycles_per(kernel, kFullBlock, kAccessesPerRound * kFullBlockWarps * units_per_access, stride);
}

Sampler latency(const char* kernel, int steps_per_round) { return cycles_per(kernel, kLanes, steps_per_round); }

Sampler cycles_for_each_further_arrival(uint32_t threads) {
  return cycles_per("barriers", threads, kArithmeticPerRound * (kFullBlockWarps - kSubCores));
}

// Code stays cached from one launch to the next, so each sample needs a copy that has never run.
double instruction_miss_latency(Gpu& gpu) {
  gpu.reload_microbenchmarks();
  return mean_cycles(gpu, {"cold_code", sms(gpu)}) / kStretches;
}

/// Links `lines` lines, a power of two, into a ring whose neighbours are far apart.
Probe link_ring(Gpu& gpu, uint32_t lines) {
  constexpr double kGoldenSection = 0.6180339887;
  const Probe ring{.extent = lines, .stride = static_cast<uint32_t>(lines * kGoldenSection) | 1};
  gpu.launch({"link_ring", (lines + kStreamThreads - 1) / kStreamThreads, kStreamThreads, ring});
  return ring;
}

double chase(Gpu& gpu, const char* kernel, uint32_t threads, Probe ring, uint32_t steps) {
  ring.rounds = std::max(steps / kAccessesPerRound, 1U);
  return mean_cycles(gpu, {kernel, sms(gpu), threads, ring}) / (ring.rounds * kAccessesPerRound);
}

double l1_latency(Gpu& gpu) { return chase(gpu, "l1_chase", kLanes, link_ring(gpu, 32), 4096); }

// Each SM goes round the whole ring, so the mean is over near and far slices of L2 alike.
Sampler l2_latency(const char* kernel) {
  return [=](Gpu& gpu) { return chase(gpu, kernel, 1, link_ring(gpu, 2048), 2048); };
}

// Every SM has its own arc of the ring, long enough for both passes, so no line is read twice.
double dram_latency(Gpu& gpu) {
  constexpr uint32_t kSteps = 512;
  const Probe ring = link_ring(gpu, std::bit_ceil(2 * kSteps * sms(gpu)));
  gpu.flush_l2();
  return chase(gpu, "l2_chase", 1, ring, kSteps);
}

// A few SMs, so that no queue forms. The baseline reads lines that L2 holds.
Sampler slowest_of(uint32_t lines, bool from_dram) {
  return [=](Gpu& gpu) {
    constexpr uint32_t kRounds = 32, kBlocks = 4, kHeldLines = 256, kFreshLines = 1 << 18;
    gpu.flush_l2();
    const Probe probe{.rounds = kRounds, .extent = from_dram ? kFreshLines : kHeldLines};
    return mean_cycles(gpu, {"slowest_line", kBlocks, lines / kLinesAWarp * kLanes, probe}) / kRounds;
  };
}

// Of each line that one SM reads, if it goes round so many.
Sampler cycles_beside_shared_loads(uint32_t lines) {
  return [=](Gpu& gpu) {
    constexpr uint32_t kRounds = 64;
    return mean_cycles(gpu, {"l1_fills", 1, kFullBlock, {.rounds = kRounds, .extent = lines}}) /
           (kRounds * kAccessesPerRound * kFullBlockWarps);
  };
}

enum class Spread { one_sm, all_sms };

/// Accesses a nanosecond by threads that stay within L2, times `units_per_access`.
Sampler l2_rate(const char* kernel, Spread spread, uint32_t unit_bytes, int units_per_access) {
  return [=](Gpu& gpu) {
    constexpr uint32_t kRounds = 32, kThreads = 256;
    const uint32_t filling = sms(gpu) * gpu.limit("max_warps_per_sm") * kLanes / kThreads;
    Run run{kernel, filling, kThreads, {.rounds = kRounds, .extent = resident_bytes(gpu) / unit_bytes}};
    if (spread == Spread::one_sm) run = {kernel, 1, kFullBlock, {.rounds = 4 * kRounds, .extent = run.probe.extent}};
    gpu.launch(run);
    const double accesses = static_cast<double>(run.blocks) * run.threads * run.probe.rounds * kAccessesPerRound;
    return accesses * units_per_access / gpu.nanoseconds(run);
  };
}

/// GB/s of a kernel that moves all of the memory once, `thread_bytes` for each thread.
Sampler dram_rate(const char* kernel, uint32_t thread_bytes, uint32_t unit_bytes) {
  return [=](Gpu& gpu) {
    const auto blocks = static_cast<uint32_t>(gpu.memory_bytes() / thread_bytes / kStreamThreads);
    const Run run{kernel, blocks, kStreamThreads, {.extent = static_cast<uint32_t>(gpu.memory_bytes() / unit_bytes)}};
    return 2.0 * gpu.memory_bytes() / gpu.nanoseconds(run, 2);
  };
}

// Of a random line in `bytes` that all SMs are reading.
double random_read_cycles(Gpu& gpu, uint64_t bytes) {
  constexpr uint32_t kWarps = 8, kReadsPerLine = 12;  // So that the untimed pass leaves almost no line unread.
  const auto lines = static_cast<uint32_t>(bytes / kLineBytes);
  const uint32_t rounds = std::max(kReadsPerLine * lines / (kWarps * sms(gpu)), 256U);
  return mean_cycles(gpu, {"random_line_chase", sms(gpu), kWarps * kLanes, {.rounds = rounds, .extent = lines}}) /
         rounds;
}

// Of a line of a stream with `bytes` in flight, those that a copy writes included.
template <bool Copies>
double paced_cycles(Gpu& gpu, uint64_t bytes) {
  constexpr uint32_t kRounds = 256;
  const auto warps = static_cast<uint32_t>(bytes / (Copies ? 2 : 1) / kLineBytes / sms(gpu));
  const uint32_t blocks = warps > kFullBlockWarps ? 2 : 1;
  const Probe probe{.rounds = kRounds, .extent = static_cast<uint32_t>(gpu.memory_bytes() / 2 / sizeof(uint32_t))};
  gpu.flush_l2();
  return mean_cycles(gpu, {Copies ? "paced_copy" : "paced_reads", blocks * sms(gpu), warps / blocks * kLanes, probe}) /
         kRounds;
}

Sampler contended_atomic_nanoseconds(const char* kernel, int sectors = 1) {
  return [=](Gpu& gpu) {
    constexpr uint32_t kRounds = 16;
    const double atomics = static_cast<double>(sms(gpu)) * kFullBlockWarps * kRounds * kAccessesPerRound;
    return gpu.nanoseconds({kernel, sms(gpu), kFullBlock, {.rounds = kRounds}}) / atomics / sectors;
  };
}

double block_dispatch_nanoseconds(Gpu& gpu) {
  constexpr uint32_t kBlocks = 1 << 21;
  return gpu.nanoseconds({"empty", kBlocks}) / kBlocks;
}

// Shared memory leaves room for one block on each SM, and the block does nothing: all of its time is the refill.
double block_refill_nanoseconds(Gpu& gpu) {
  constexpr uint32_t kWaves = 4096;
  const uint32_t shared_bytes = gpu.limit("max_shared_memory_per_block_opt_in");
  return gpu.nanoseconds({.kernel = "empty", .blocks = kWaves * sms(gpu), .dynamic_shared_bytes = shared_bytes}) /
         kWaves;
}

// Several waves of small blocks, so that they are not in step.
double table_walk_nanoseconds(Gpu& gpu) {
  constexpr uint32_t kBlocksAnSm = 128, kWarps = 2, kRounds = 2;
  const Run run{"table_walk", kBlocksAnSm * sms(gpu), kWarps * kLanes, {.rounds = kRounds, .extent = kTableWords}};
  return gpu.nanoseconds(run) / (kBlocksAnSm * kWarps * kRounds * kTableWords / 2.0);
}

// The median leaves out the first wave, which waits for its code.
double warp_launch_interval(Gpu& gpu) {
  const auto stamps = gpu.stamps({"warp_starts", 16 * sms(gpu), kFullBlock}, kFullBlockWarps);
  std::vector<double> intervals;
  for (auto block = stamps.begin(); block != stamps.end(); block += kFullBlockWarps) {
    const auto [first, last] = std::ranges::minmax_element(block, block + kFullBlockWarps, {}, &Stamp::first_cycle);
    intervals.push_back(static_cast<double>(last->first_cycle - first->first_cycle) / (kFullBlockWarps - 1));
  }
  return estimate(intervals).value;
}

// In a stream, one launch does not start until the one before it has ended.
double launch_nanoseconds(Gpu& gpu) {
  constexpr int kLaunches = 64;
  const Run nothing{"empty", sms(gpu)};
  return (gpu.nanoseconds(nothing, 1 + kLaunches) - gpu.nanoseconds(nothing)) / kLaunches;
}

double clock_megahertz(Gpu& gpu) { return megahertz_of(gpu, {"fp32_chains", sms(gpu), kFullBlock, {.rounds = 8192}}); }

// Many waves, so that blocks are as far out of step as those of an ordinary grid.
double merged_read_rate(Gpu& gpu) {
  const Run run{
      "panel_reads", 64 * sms(gpu), kStreamThreads, {.extent = std::max(resident_bytes(gpu) / kPanelBytes, 1U)}};
  gpu.launch(run);
  return 1.0 * run.blocks * kPanelBytes / gpu.nanoseconds(run);
}

// Another process gets the GPU in time slices, which a kernel sees as jumps of the timer.
double stolen_share(Gpu& gpu) {
  constexpr uint32_t kWatched = 20'000'000, kPause = 100'000;
  const auto stamps = gpu.stamps({.kernel = "watch", .probe = {.rounds = kWatched, .stride = kPause}});
  return std::min(1.0, static_cast<double>(stamps.front().nanoseconds) / kWatched);
}

}  // namespace

double mean_cycles(Gpu& gpu, const Run& run) {
  double sum = 0;
  for (const Stamp& stamp : gpu.stamps(run)) sum += stamp.cycles;
  return sum / run.blocks;
}

double megahertz_of(Gpu& gpu, const Run& run) {
  double cycles = 0, nanoseconds = 0;
  for (const Stamp& stamp : gpu.stamps(run)) {
    cycles += stamp.cycles;
    nanoseconds += stamp.nanoseconds;
  }
  return 1000 * cycles / nanoseconds;
}

double l2_hit_cycles(Gpu& gpu) { return l2_latency("l2_chase")(gpu); }

std::vector<Benchmark> benchmarks(const Gpu& gpu) {
  std::vector<Benchmark> all{
      {"stolen_time", stolen_share},
      {"sm_clock_mhz", clock_megahertz},
      {"fp32_interval", pipe_interval("fp32_chains")},
      {"alu_interval", pipe_interval("alu_chains")},
      {"imad_interval", pipe_interval("imad_chains")},
      {"fp16_interval", pipe_interval("fp16_chains")},
      {"fp64_interval", pipe_interval("fp64_chains")},
      {"sfu_interval", pipe_interval("sfu_chains")},
      {"tensor_interval", pipe_interval("tensor_chains")},
      {"tensor_half_interval", pipe_interval("tensor_half_chains")},
      {"tensor_latency", latency("tensor_chain", kArithmeticPerRound)},
      {"tensor_latency.baseline", pipe_interval("tensor_chains")},
      {"fp64_latency", latency("fp64_chain", kArithmeticPerRound)},
      {"sfu_latency", latency("sfu_chain", kArithmeticPerRound)},
      {"shuffle_latency", latency("shuffle_chain", kArithmeticPerRound)},
      {"special_register_latency", latency("index_calls", kAccessesPerRound)},
      {"special_register_latency.baseline", latency("plain_calls", kAccessesPerRound)},
      {"constant_latency", latency("constant_chase", 4 * kAccessesPerRound)},
      {"constant_miss_latency", cycles_per("constant_chase", kLanes, 4 * kAccessesPerRound, kConstantLinkBytes)},
      {"instruction_miss_latency", instruction_miss_latency},
      {"instruction_fetch_interval", latency("long_loop", kLongLoop)},
      {"branch_latency", latency("taken_branches", kStretches + 1)},  // The loop's own is one more.
      {"barrier_latency", cycles_per("barriers", kSubCores * kLanes, kArithmeticPerRound)},
      {"barrier_interval", cycles_for_each_further_arrival(kFullBlock)},
      {"barrier_interval.baseline", cycles_for_each_further_arrival(kSubCores * kLanes)},
      {"shared_latency", latency("shared_chase", 4 * kAccessesPerRound)},
      {"texture_latency", latency("texture_chase", kAccessesPerRound)},
      {"fence_latency", cycles_per("fences", 1, kAccessesPerRound)},
      {"shared_interval", access_interval("shared_loads")},
      {"bank_interval", access_interval("wide_shared_loads", kRowBytes / kLineBytes)},
      {"shuffle_interval", cycles_per("shuffle_chains", kFullBlock, kArithmeticPerRound * kFullBlockWarps)},
      {"constant_interval", access_interval("constant_loads")},
      {"table_walk_interval", table_walk_nanoseconds},
      {"special_register_interval", access_interval("block_index_calls", 3)},
      {"special_register_interval.baseline", access_interval("plain_calls", 3)},
      {"l1_interval", access_interval("l1_loads", 1, sizeof(float))},
      {"l1_line_interval", access_interval("l1_loads", kLanes, kLineBytes)},
      {"l1_fill_interval", cycles_beside_shared_loads(8192)},
      {"l1_fill_interval.baseline", cycles_beside_shared_loads(512)},
      {"texture_interval", access_interval("texture_fetches")},
      {"shared_atomic_interval", access_interval("shared_atomics", kLanes)},
      {"shared_retry_interval", cycles_per("shared_float_atomics", kFullBlock / 2, kFullBlockWarps / 2.0)},
      {"dram_read_gbps", dram_rate("dram_reads", kVectorsPerThread * kVectorBytes, kVectorBytes)},
      {"dram_copy_gbps", dram_rate("dram_copy", 2 * kVectorBytes, 2 * kVectorBytes)},
      {"dram_scattered_gbps", dram_rate("dram_scattered_reads", kVectorsPerThread * kBurstBytes, kBurstBytes)},
      {"l1_latency", l1_latency},
      {"l2_latency", l2_latency("l2_chase")},
      {"dram_latency", dram_latency},
      {"slowest_of_few", slowest_of(kFewLines, true)},
      {"slowest_of_few.baseline", slowest_of(kFewLines, false)},
      {"slowest_of_many", slowest_of(kManyLines, true)},
      {"slowest_of_many.baseline", slowest_of(kManyLines, false)},
      {"atomic_latency", l2_latency("atomic_chase")},
      {"sm_read_bytes", l2_rate("l2_reads", Spread::one_sm, kRowBytes, kVectorBytes)},
      {"sm_write_bytes", l2_rate("l2_writes", Spread::one_sm, kRowBytes, kVectorBytes)},
      {"l2_read_bytes", l2_rate("l2_reads", Spread::all_sms, kRowBytes, kVectorBytes)},
      {"l2_merge_gain", merged_read_rate},
      {"l2_write_bytes", l2_rate("l2_writes", Spread::all_sms, kRowBytes, kVectorBytes)},
      {"l2_scattered_reads", l2_rate("scattered_reads", Spread::all_sms, kSectorBytes, 1)},
      {"l2_scattered_writes", l2_rate("scattered_writes", Spread::all_sms, kSectorBytes, 1)},
      {"atomic_sectors", l2_rate("scattered_atomics", Spread::all_sms, kSectorBytes, 1)},
      {"atomic_address_interval", contended_atomic_nanoseconds("contended_atomics")},
      {"atomic_float_interval", contended_atomic_nanoseconds("contended_float_atomics")},
      {"atomic_sector_interval", contended_atomic_nanoseconds("row_atomics", 4)},
      {"atomic_double_interval", contended_atomic_nanoseconds("row_double_atomics", 8)},
      {"block_dispatch_ns", block_dispatch_nanoseconds},
      {"warp_launch_interval", warp_launch_interval},
      {"block_refill_latency", block_refill_nanoseconds},
      {"launch_overhead_ns", launch_nanoseconds},
  };
  if (gpu.card().major >= 8) {
    constexpr double kProducts = 1.0 * kDoubleProductsPerRound * kFullBlockWarps / kSubCores;
    all.push_back({"tensor_double_interval", cycles_per("tensor_double_chains", kFullBlock, kProducts)});
  }
  if (gpu.card().is_hopper()) std::ranges::copy(asynchronous_benchmarks(), std::back_inserter(all));
  all.insert(all.end(), {{"sm_clock_mhz.after", clock_megahertz}, {"stolen_time.after", stolen_share}});
  return all;
}

std::vector<Sweep> sweeps(const Gpu& gpu) {
  constexpr uint64_t kFootprintSteps = 16, kPastTheEnd = 2;
  Sweep footprints{"l2_shared_fraction", {}, random_read_cycles};
  for (uint64_t step = 1; step <= kFootprintSteps + kPastTheEnd; ++step) {
    footprints.sizes.push_back(gpu.limit("l2_bytes") * step / kFootprintSteps);
  }
  Sweep reads{"dram_queue_latency", {}, paced_cycles<false>},
      copies{"dram_mixed_queue_latency", {}, paced_cycles<true>};
  // Steps of about a quarter put some point near half of the bandwidth, on a narrow bus as on a wide one.
  for (uint64_t warps = 1; warps <= gpu.limit("max_warps_per_sm"); warps += 1 + warps / 4) {
    if (warps > kFullBlockWarps) warps -= warps % 2;
    reads.sizes.push_back(warps * sms(gpu) * kLineBytes);
    copies.sizes.push_back(2 * reads.sizes.back());
  }
  return {footprints, reads, copies};
}

std::vector<std::vector<int>> find_cluster_mates(Gpu& gpu) {
  if (!gpu.has_clusters()) return {};
  // SM ids may have gaps, so they are numbered anew.
  std::map<uint32_t, std::set<uint32_t>> seen;
  for (const uint32_t size : {2, 3, 5, 8}) {
    const Run run{.kernel = "watch", .blocks = size * 64 * sms(gpu), .probe = {.rounds = 2000}, .cluster = size};
    const auto stamps = gpu.stamps(run);
    for (size_t block = 0; block < stamps.size(); ++block) {
      const uint32_t sm = stamps[block].sm, first = stamps[block - block % size].sm;
      seen.try_emplace(sm);
      if (sm != first) seen[first].insert(sm);
    }
  }
  std::vector<std::vector<int>> mates;
  for (const auto& [sm, others] : seen) {
    auto& row = mates.emplace_back();
    for (const uint32_t other : others) row.push_back(static_cast<int>(std::distance(seen.begin(), seen.find(other))));
  }
  return mates;
}

}  // namespace warpgauge::calibrate
