#include "model/timing/gpu_timing.h"

#include <algorithm>

#include "model/timing/clock.h"
#include "model/timing/sm/sm_share.h"

namespace warpgauge {

namespace {

// With loops of the same lengths, the two SMs' errors of extrapolation are alike.
SmLoad without_last_block(SmLoad load) {
  const auto shorten = [](Take& take) {
    take.traced -= take.blocks.back()->instructions;
    take.full -= take.works.back().total;
    take.blocks.pop_back();
    take.works.pop_back();
  };
  shorten(load.take);
  if (load.shorter) shorten(*load.shorter);
  return load;
}

GpuTiming replay_at(const Timing& timing, const LaunchTrace& trace, const Device& device, const Placement& placement,
                    const CacheState& caches) {
  const std::vector<OpCost> costs = op_costs(trace.kernel->code, trace.ops, timing);
  std::vector<AccessMode> modes(costs.size());
  std::ranges::transform(costs, modes.begin(), &OpCost::mode);
  const Traffic traffic =
      estimate_traffic(trace, {modes, 1.0 * placement.sms * placement.blocks_per_sm, caches}, device);

  // The grid's traffic is so many times that of the busiest SM.
  const uint64_t blocks = trace.shape.grid.count();
  const auto own = ceil_div<uint64_t>(blocks, placement.sms);
  double sharers = static_cast<double>(blocks) / static_cast<double>(own);
  if (!trace.work.even() && own > 1 && std::cmp_less_equal(own, placement.blocks_per_sm))
    sharers = std::clamp(trace.work.instructions / trace.busiest.take.full, 1.0, sharers);
  const SmSetup setup{timing,
                      costs,
                      traffic,
                      device.limits.sub_cores,
                      placement.warp_slots,
                      placement.blocks_per_sm,
                      placement.most_blocks,
                      placement.l1_bytes,
                      sharers,
                      caches.warm,
                      !trace.work.even()};
  SmRuns runs{run_load(setup, trace.busiest), trace.busiest.take.works};
  if (trace.some_have_less) runs.lighter = run_load(setup, without_last_block(trace.busiest));
  for (const SmLoad& load : trace.alone) runs.cycles_alone.push_back(run_load(setup, load).cycles);

  // SMs differ in their distance to memory, which shows as far as they wait for it and as far as the GPU is in use.
  const double spread =
      timing.sm_speed_spread + timing.sm_memory_spread * runs.busiest.memory_share() * sharers / placement.sms;
  GpuTiming result{time_grid({blocks, static_cast<int>(warps_in(trace.shape.block)), placement.sms,
                              placement.blocks_per_sm, device.limits.sub_cores, spread},
                             trace.work, runs)};
  result.clock_mhz = timing.sm_clock_mhz;
  result.overhead_cycles = (timing.launch_overhead_ns + timing.timestamp_ns) * timing.sm_clock_mhz / 1000;
  result.drain_cycles = std::max(runs.busiest.drained_cycles - runs.busiest.cycles, 0.0);
  result.instructions = trace.work.instructions;
  result.dram_write_bytes = traffic.dram_write_bytes;
  result.sm = std::move(runs.busiest);
  // One SM's share, scaled up, may fall a little short of what the footprint forces.
  result.dram_read_bytes = std::max(result.sm.dram_read_bytes * result.scale(), traffic.dram_read_bytes);
  result.sharers = sharers;
  result.arithmetic = count_arithmetic(trace, device);
  return result;
}

// At another clock, the time in which L2 or DRAM is busy stays, and so does the launch's overhead.
void move_to_clock(GpuTiming& timing, double mhz) {
  const double ratio = mhz / std::exchange(timing.clock_mhz, mhz);
  const double outside =
      std::max(timing.sm.busy_cycles(Resource::l2), timing.sm.busy_cycles(Resource::dram)) / timing.sm.cycles;
  const double stretch = std::lerp(1.0, ratio, std::min(outside * outside, 1.0));
  for (double* cycles : {&timing.cycles, &timing.even_cycles, &timing.untailed_cycles, &timing.active_cycles,
                         &timing.warp_cycles, &timing.tail_warp_cycles})
    *cycles *= stretch;
  for (double* cycles : {&timing.overhead_cycles, &timing.drain_cycles, &timing.sm.busy_cycles(Resource::l2),
                         &timing.sm.busy_cycles(Resource::dram)})
    *cycles *= ratio;
}

}  // namespace

// How busy the tensor cores are is known only after a replay, which is therefore made at the clock of half use.
GpuTiming time_launch(const LaunchTrace& trace, const Device& device, const Placement& placement,
                      const CacheState& caches) {
  const bool multiplies = std::ranges::any_of(trace.ops, [](const TracedOp& op) {
    return op.lanes > 0 && (op.pipe == Pipe::tensor || op.pipe == Pipe::group_product || op.products > 0);
  });
  Timing timing = device.timing;
  if (multiplies) {
    timing = with_sm_clock(timing, caches.clock_mhz.value_or(clock_under(timing, 0.5, 1)));
  } else if (caches.clock_mhz) {
    timing.sm_clock_mhz = *caches.clock_mhz;
  }
  GpuTiming result = replay_at(timing, trace, device, placement, caches);
  if (multiplies && !caches.clock_mhz) {
    const double own_use = result.tensor_use(device.limits.sub_cores);
    move_to_clock(
        result,
        clock_under(device.timing, own_use * result.active_cycles / (result.cycles * device.limits.sm_count), own_use));
  }
  return result;
}

}  // namespace warpgauge
