#include "calibrate/fit/fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "calibrate/fit/statistics.h"
#include "calibrate/kernels/probe.h"
#include "core/device_size.h"
#include "core/text.h"

namespace warpgauge::calibrate {
namespace {

using Reading = std::optional<Estimate>;

Reading read(const Readings& readings, std::string_view benchmark) {
  const auto found = readings.samples.find(benchmark);
  if (found == readings.samples.end() || found->second.empty()) return std::nullopt;
  return estimate(found->second);
}

// A pipe has a whole number of stages, and takes an instruction every so many whole cycles. The little that is left
// over is the benchmark's loop.
Reading in_whole_cycles(const Readings& readings, std::string_view benchmark) {
  constexpr double kLoopShare = 0.04;
  Reading reading = read(readings, benchmark);
  if (reading && std::abs(reading->value - std::round(reading->value)) <= kLoopShare * reading->value) {
    reading->value = std::round(reading->value);
  }
  return reading;
}

// What the host times is read in nanoseconds. `power` is 1 for a time and -1 for a rate.
template <int Power>
Reading by_the_sm_clock(const Readings& readings, std::string_view benchmark) {
  const Reading reading = read(readings, benchmark), clock = read(readings, "sm_clock_mhz");
  if (!reading || !clock) return std::nullopt;
  return Estimate{reading->value * std::pow(clock->value / 1000, Power), std::hypot(reading->spread, clock->spread)};
}

// The benchmark's baseline does all that it does but the thing to be measured.
Reading net_of_baseline(const Readings& readings, std::string_view benchmark) {
  const Reading whole = read(readings, benchmark), baseline = read(readings, fmt::format("{}.baseline", benchmark));
  if (!whole || !baseline) return std::nullopt;
  const double value = whole->value - baseline->value;
  return Estimate{value, std::hypot(whole->value * whole->spread, baseline->value * baseline->spread) / value};
}

// Each load of that benchmark has four shared ones beside it.
Reading net_of_shared_loads(const Readings& readings, std::string_view /*constant*/) {
  const Reading whole = read(readings, "l1_fill_interval.baseline"), shared = read(readings, "shared_interval");
  if (!whole || !shared) return std::nullopt;
  const double value = whole->value - 4 * shared->value;
  return Estimate{value, whole->value * whole->spread / value};
}

Reading ratio_of(const Reading& part, const Reading& whole) {
  if (!part || !whole) return std::nullopt;
  return Estimate{part->value / whole->value, std::hypot(part->spread, whole->spread)};
}

Reading over_the_sm_clock(const Readings& readings, std::string_view benchmark) {
  return ratio_of(read(readings, benchmark), read(readings, "sm_clock_mhz"));
}

Reading over_unmerged_reads(const Readings& readings, std::string_view benchmark) {
  return ratio_of(read(readings, benchmark), read(readings, "l2_read_bytes"));
}

// Once a warp has issued its last product, it waits for those in the queue, for the one that runs, and for the latency.
Reading products_in_the_queue(const Readings& readings, std::string_view benchmark) {
  const Reading wait = read(readings, benchmark), alone = read(readings, "group_product_latency"),
                each = read(readings, "group_product_latency.baseline");
  if (!wait || !alone || !each) return std::nullopt;
  return Estimate{std::clamp<double>(std::round((wait->value - alone->value) / each->value), 1, kDeepestQueue),
                  wait->spread};
}

// A share p of reads waits for a refresh, evenly up to W cycles. The slowest of n then waits W (1 - (1 - (1 - p)^(n+1))
// / ((n + 1) p)), and one read p W / 2, which DRAM's latency holds. The ratio for two n rises with p, and so gives it.
template <bool Fraction>
Reading refresh(const Readings& readings, std::string_view /*benchmark*/) {
  const Reading few = net_of_baseline(readings, "slowest_of_few"), many = net_of_baseline(readings, "slowest_of_many"),
                miss = read(readings, "dram_latency"), hit = read(readings, "l2_latency");
  if (!few || !many || !miss || !hit) return std::nullopt;
  const auto beyond_one = [](double p, int n) { return 1 - (1 - std::pow(1 - p, n + 1)) / ((n + 1) * p) - p / 2; };
  const double usual = miss->value - hit->value, ratio = (few->value - usual) / (many->value - usual);
  double low = 0.001, high = 0.5;
  for (int step = 0; step < 24; ++step) {
    const double p = (low + high) / 2;
    (beyond_one(p, kFewLines) / beyond_one(p, kManyLines) < ratio ? low : high) = p;
  }
  return Estimate{Fraction ? low : (many->value - usual) / beyond_one(low, kManyLines) / miss->value,
                  std::hypot(few->spread, many->spread)};
}

struct Latency {
  double bytes = 0;
  Estimate cycles;
};

std::vector<Latency> read_sweep(const Readings& readings, std::string_view name) {
  std::vector<Latency> latencies;
  const auto found = readings.sweeps.find(name);
  if (found == readings.sweeps.end()) return latencies;
  for (const SweepPoint& point : found->second) {
    if (!point.cycles.empty()) latencies.push_back({point.bytes, estimate(point.cycles)});
  }
  return latencies;
}

// Where the latency of random reads has gone a tenth of the way from that of L2 to that of DRAM.
Reading where_l2_starts_to_miss(const Readings& readings, std::string_view benchmark) {
  const Reading hit = read(readings, "l2_latency"), miss = read(readings, "dram_latency");
  const auto size = readings.card.limits.find("l2_bytes");
  const auto sweep = read_sweep(readings, benchmark);
  if (!hit || !miss || size == readings.card.limits.end() || sweep.empty()) return std::nullopt;
  const double knee = sweep.front().cycles.value + (miss->value - hit->value) / 10;
  for (size_t i = 1; i < sweep.size(); ++i) {
    const Estimate below = sweep[i - 1].cycles, above = sweep[i].cycles;
    if (above.value <= knee) continue;
    const double bytes_per_cycle = (sweep[i].bytes - sweep[i - 1].bytes) / (above.value - below.value);
    const double bytes = sweep[i - 1].bytes + (knee - below.value) * bytes_per_cycle;
    return Estimate{std::min(bytes / size->second, 1.0), above.spread * above.value * bytes_per_cycle / bytes};
  }
  return std::nullopt;
}

// By Little's law, the bytes in flight over their latency are the bandwidth in use. The point nearest to half of the
// peak is carried there along load / (1 - load), as the wait in a queue grows.
Reading wait_at_half_of(const Readings& readings, std::string_view benchmark, std::string_view peak_gbps) {
  const Reading peak = by_the_sm_clock<-1>(readings, peak_gbps);
  const auto sweep = read_sweep(readings, benchmark), reads = read_sweep(readings, "dram_queue_latency");
  if (!peak || sweep.empty() || reads.empty()) return std::nullopt;
  const auto load = [&](const Latency& point) { return point.bytes / point.cycles.value / peak->value; };
  const Latency nearest =
      std::ranges::min(sweep, {}, [&](const Latency& point) { return std::abs(load(point) - 0.5); });
  const double wait = nearest.cycles.value - reads.front().cycles.value;
  return Estimate{wait * (1 - load(nearest)) / load(nearest), nearest.cycles.spread * nearest.cycles.value / wait};
}

Reading wait_among_reads(const Readings& readings, std::string_view benchmark) {
  return wait_at_half_of(readings, benchmark, "dram_read_gbps");
}

Reading wait_in_a_copy(const Readings& readings, std::string_view benchmark) {
  return wait_at_half_of(readings, benchmark, "dram_copy_gbps");
}

struct Rule {
  std::string_view constant;
  Reading (*derive)(const Readings&, std::string_view benchmark);
  std::string_view benchmark = constant;  ///< One that it needs.
};

// Every other constant is the median of the benchmark of its name.
constexpr auto kRules = std::to_array<Rule>({
    {"fp32_interval", in_whole_cycles},
    {"alu_interval", in_whole_cycles},
    {"imad_interval", in_whole_cycles},
    {"fp16_interval", in_whole_cycles},
    {"fp64_interval", in_whole_cycles},
    {"sfu_interval", in_whole_cycles},
    {"fp64_latency", in_whole_cycles},
    {"sfu_latency", in_whole_cycles},
    {"shuffle_latency", in_whole_cycles},
    {"constant_latency", in_whole_cycles},
    {"barrier_latency", in_whole_cycles},
    {"barrier_interval", net_of_baseline},
    {"shared_latency", in_whole_cycles},
    {"l1_latency", in_whole_cycles},
    {"shared_interval", in_whole_cycles},
    {"shuffle_interval", in_whole_cycles},
    {"constant_interval", in_whole_cycles},
    {"special_register_interval", net_of_baseline},
    {"l1_interval", in_whole_cycles},
    {"l1_line_interval", in_whole_cycles},
    {"texture_interval", in_whole_cycles},
    {"shared_atomic_interval", in_whole_cycles},
    {"tensor_interval", in_whole_cycles},
    {"tensor_half_interval", in_whole_cycles},
    {"tensor_double_interval", in_whole_cycles},
    {"bank_interval", in_whole_cycles},
    {"special_register_latency", net_of_baseline},
    {"sm_read_bytes", by_the_sm_clock<-1>},
    {"sm_write_bytes", by_the_sm_clock<-1>},
    {"l2_read_bytes", by_the_sm_clock<-1>},
    {"l2_write_bytes", by_the_sm_clock<-1>},
    {"l2_scattered_reads", by_the_sm_clock<-1>},
    {"l2_scattered_writes", by_the_sm_clock<-1>},
    {"l2_shared_fraction", where_l2_starts_to_miss},
    {"atomic_address_interval", by_the_sm_clock<1>},
    {"atomic_float_interval", by_the_sm_clock<1>},
    {"dram_queue_latency", wait_among_reads},
    {"dram_mixed_queue_latency", wait_in_a_copy},
    {"atomic_sectors", by_the_sm_clock<-1>},
    {"table_walk_interval", by_the_sm_clock<1>},
    {"block_refill_latency", by_the_sm_clock<1>},
    {"dram_refresh_fraction", refresh<true>, "slowest_of_few"},
    {"dram_refresh_wait", refresh<false>, "slowest_of_few"},
    {"l1_fill_interval", net_of_baseline},
    {"l1_sweep_interval", net_of_shared_loads, "l1_fill_interval.baseline"},
    {"tensor_latency", net_of_baseline},
    {"l2_merge_gain", over_unmerged_reads},
    {"atomic_sector_interval", by_the_sm_clock<1>},
    {"atomic_double_interval", by_the_sm_clock<1>},
    {"tensor_clock_fraction", over_the_sm_clock},
    {"tensor_loaded_clock_fraction", over_the_sm_clock},
    {"group_product_interval", in_whole_cycles},
    {"group_product_latency", net_of_baseline},
    {"group_product_entries", products_in_the_queue},
    {"bulk_latency", net_of_baseline},
});

void fit_timing(const Readings& readings, Fit& fit) {
  constexpr double kNoisy = 0.15;
  std::vector<std::string> unread, noisy;
  for (const auto& constant : timing_constants()) {
    const auto* rule = std::ranges::find(kRules, constant.name, &Rule::constant);
    // A benchmark does not run on a card that lacks its instructions.
    const std::string_view benchmark = rule == kRules.end() ? constant.name : rule->benchmark;
    if (!readings.samples.contains(benchmark) && !readings.sweeps.contains(benchmark)) continue;
    const Reading reading = (rule == kRules.end() ? read : rule->derive)(readings, constant.name);
    ConstantOrigin& origin = fit.device.origins[std::string(constant.name)];
    if (!reading || !(reading->value > 0) || !std::isfinite(reading->value)) {
      origin = {ConstantOrigin::Kind::inherited};
      unread.emplace_back(constant.name);
      continue;
    }
    fit.device.timing.*constant.member = reading->value;
    origin = {ConstantOrigin::Kind::calibrated, reading->spread};
    if (reading->spread > kNoisy) noisy.emplace_back(constant.name);
  }
  if (!unread.empty()) fit.warnings.push_back("no usable reading, so inherited: " + join(unread, ", "));
  if (!noisy.empty()) {
    fit.warnings.push_back(fmt::format("readings vary by over {:g}%: {}", 100 * kNoisy, join(noisy, ", ")));
  }
}

// A cluster lies within one GPC, so the SMs that clusters connect are a GPC.
std::vector<int> gpc_sizes(const std::vector<std::vector<int>>& cluster_mates) {
  std::vector<int> group(cluster_mates.size());
  std::iota(group.begin(), group.end(), 0);
  for (size_t sm = 0; sm < group.size(); ++sm) {
    for (const int mate : cluster_mates[sm]) {
      if (mate >= 0 && mate < std::ssize(group)) std::ranges::replace(group, int{group[mate]}, int{group[sm]});
    }
  }
  std::vector<int> sizes(group.size());
  for (const int id : group) ++sizes[id];
  std::erase(sizes, 0);
  std::ranges::sort(sizes, std::greater{});
  return sizes;
}

void fit_limits(const Readings& readings, Limits& limits) {
  const auto& reported = readings.card.limits;
#define WARPGAUGE_TAKE(name) \
  if (const auto found = reported.find(#name); found != reported.end()) limits.name = found->second;
  WARPGAUGE_LIMITS(WARPGAUGE_TAKE)
#undef WARPGAUGE_TAKE
  std::erase_if(limits.carveouts, [&](int bytes) { return bytes >= limits.shared_memory_per_sm; });
  limits.carveouts.push_back(limits.shared_memory_per_sm);
  limits.gpc_sizes.clear();
  if (std::ssize(readings.cluster_mates) == limits.sm_count) limits.gpc_sizes = gpc_sizes(readings.cluster_mates);
}

void judge_conditions(const Readings& readings, std::vector<std::string>& warnings) {
  constexpr double kBusyShare = 0.02, kSlowClock = 0.95;
  double stolen = 0;
  for (const auto* benchmark : {"stolen_time", "stolen_time.after"}) {
    if (const Reading reading = read(readings, benchmark)) stolen = std::max(stolen, reading->value);
  }
  if (stolen > kBusyShare) {
    warnings.push_back(fmt::format(
        "the GPU is busy: other work took {:.0f}% of its time, so the values are too slow; calibrate when it is idle",
        100 * stolen));
  }
  const Reading before = read(readings, "sm_clock_mhz"), after = read(readings, "sm_clock_mhz.after");
  if (!before) return;
  if (after && std::min(before->value, after->value) < kSlowClock * std::max(before->value, after->value)) {
    warnings.push_back(fmt::format("the GPU is throttled at times: its clock went from {:.0f} to {:.0f} MHz",
                                   before->value, after->value));
  } else if (before->value < kSlowClock * readings.card.rated_clock_mhz) {
    warnings.push_back(fmt::format("the GPU is throttled or its clock is locked: it runs at {:.0f} MHz, not {:.0f}",
                                   before->value, readings.card.rated_clock_mhz));
  }
}

Result<Fit> starting_point(const Card& card) {
  const auto limit = [&](const char* name) {
    return card.limits.contains(name) ? std::optional(card.limits.at(name)) : std::nullopt;
  };
  auto device = device_of({.name = card.name,
                           .major = card.major,
                           .minor = card.minor,
                           .sm_count = limit("sm_count"),
                           .l2_bytes = limit("l2_bytes"),
                           .clock_mhz = card.rated_clock_mhz > 0 ? std::optional(card.rated_clock_mhz) : std::nullopt,
                           .dram_peak_gbps = card.dram_peak_gbps});
  if (device) return Fit{*device};
  constexpr int kOldest = 75, kNewest = 999;
  for (int older = std::min(card.major * 10 + card.minor, kNewest); older >= kOldest; --older) {
    if (auto known = builtin_device_like("", older / 10, older % 10)) {
      return Fit{*known,
                 {fmt::format("compute capability {}.{} is new to warpgauge: limits that the driver does not report "
                              "are those of {}",
                              card.major, card.minor, known->compute_capability())}};
    }
  }
  return tl::make_unexpected(device.error());
}

}  // namespace

Result<Fit> fit_device(const Readings& readings) {
  Fit fit = WG_TRY(starting_point(readings.card));
  fit.device.name = readings.card.name;
  fit.device.major = readings.card.major;
  fit.device.minor = readings.card.minor;
  fit.device.stands_for.clear();
  fit.device.checked.reset();
  judge_conditions(readings, fit.warnings);
  fit_limits(readings, fit.device.limits);
  fit_timing(readings, fit);
  return fit;
}

}  // namespace warpgauge::calibrate
