// The part of issuing that hands work to an asynchronous unit, signals other warps, or waits for either.
#include <algorithm>

#include "model/timing/sm/issue.h"

namespace warpgauge {

// A product runs when those before it on its sub-core have. It takes as long as its multiplications or its reads.
Journey IssueStage::multiply(ResidentWarp& warp, const OpCost& cost, double now) {
  Server& unit = sub_cores_[warp.sub_core].products;
  const double start = unit.take(now, std::max(cost.interval, cost.bank_cycles * static_cast<float>(setup_.sub_cores)));
  totals_.busy_cycles(Resource::tensor) += cost.interval;
  memory_.reserve_banks(start, cost.bank_cycles);
  if (cost.ends_group) warp.groups_done[warp.groups++ % ResidentWarp::kRemembered] = whole(unit.free_at) + cost.latency;
  return {start, unit.free_at, unit.free_at + cost.latency};
}

// One thread's product takes the tensor cores of all sub-cores.
Journey IssueStage::multiply_for_block(const OpCost& cost, double now) {
  const double start = block_products_.take(now, std::max(cost.interval, cost.bank_cycles));
  totals_.busy_cycles(Resource::tensor) += cost.interval * static_cast<float>(setup_.sub_cores);
  memory_.reserve_banks(start, cost.bank_cycles);
  return {start, now, block_products_.free_at + cost.latency};
}

// The warp goes on at once: its registers are read when the copy is queued.
Journey IssueStage::copy_in_bulk(ResidentWarp& warp, const OpCost& cost, double now) {
  const bool loads = warp.request->kind == AccessKind::copy;
  const Journey journey = access_memory(warp, cost, now);
  if (!loads) warp.stores_sent = warp.bulk_sent = std::max(warp.bulk_sent, whole(journey.sent));
  return {now, now, journey.done};
}

// `done` is when the op's own work is. Returns whether the warp is now held at a barrier.
bool IssueStage::synchronise(ResidentWarp& warp, const OpCost& cost, const Sync& sync, Cycle now, double done) {
  using enum Sync::Kind;
  const Timing& timing = setup_.timing;
  const auto go_on = [&](ResidentWarp* waiter) { prepare(*waiter); };
  if (sync.kind == phase_bytes) {
    warp.block->phases.add(sync.object, done, go_on);
  } else if (sync.kind == phase_arrival) {
    // An arrival that is no instruction of the mbarrier unit's comes when the work before it is done.
    const Cycle products_done = whole(block_products_.free_at + timing.group_product_latency);
    const Cycle arrived = cost.effect == Effect::phase             ? now
                          : cost.effect == Effect::commit_products ? std::max(now, products_done)
                                                                   : std::max(now, warp.copies_done);
    warp.block->phases.add(sync.object, static_cast<double>(arrived) + timing.phase_latency, go_on);
  } else if (sync.kind == phase_wait) {
    const uint8_t scoreboard = cost.control.write_scoreboard;
    if (sync.object == Sync::kNoPhase || scoreboard >= ResidentWarp::kScoreboards) return false;
    warp.awaited_phase[scoreboard] = sync.object;
    warp.awaiting |= 1U << scoreboard;
  } else {
    warp.barrier_latency = whole(sync.kind == group_barrier  ? 0
                                 : sync.kind == cluster_wait ? timing.cluster_barrier_latency
                                                             : timing.barrier_latency);
    // The measured latency holds the turns of one warp from each sub-core.
    if (sync.kind != group_barrier) {
      warp.block->last_arrival = barrier_unit_.take(static_cast<double>(now), timing.barrier_interval) -
                                 (setup_.sub_cores - 1) * timing.barrier_interval;
    }
    return warp.block->barriers.arrive(&warp, sync, warp.step == warp.end);
  }
  return false;
}

// A test of a phase holds up only what needs its answer. Returns false, and parks the warp, if that has to wait for an
// arrival or a copy that has yet to be issued.
bool IssueStage::learn_phases(ResidentWarp& warp, uint8_t scoreboards) {
  auto& phases = warp.block->phases;
  for (Mask left = scoreboards & warp.awaiting; left != 0; left &= left - 1) {
    const int number = first_lane(left);
    const uint32_t phase = warp.awaited_phase[number];
    if (!phases.settled(phase)) {
      phases.await(&warp, phase);
      sub_cores_[warp.sub_core].candidates[warp.place].ready = kNever;
      return false;
    }
    warp.set_scoreboard(number, whole(phases.done_at(phase)), Stall::long_scoreboard);
    warp.awaiting &= ~(1U << number);
  }
  return true;
}

void IssueStage::leave_barrier(ResidentWarp& warp, Cycle now) {
  charge(warp, warp.pc(), Stall::barrier, std::max(now, whole(warp.block->last_arrival)) + warp.barrier_latency);
  prepare(warp);
}

void IssueStage::open_barriers(ResidentBlock& block, Cycle now) {
  block.barriers.open(block.live_warps, [&](ResidentWarp* warp) { leave_barrier(*warp, now); });
}

bool IssueStage::unblock(ResidentBlock& block, Cycle now) {
  return block.phases.force(static_cast<double>(now), [&](ResidentWarp* warp) { prepare(*warp); }) ||
         block.barriers.force([&](ResidentWarp* warp) { leave_barrier(*warp, now); });
}

}  // namespace warpgauge
