#include "model/execute/interpreter.h"

#include <algorithm>

#include "core/user_location.h"
#include "model/execute/pipelines.h"
#include "model/occupancy/launch_check.h"

namespace warpgauge {

Interpreter::Interpreter(const Program& program, const Memory& memory)
    : program_(program), global_(memory, program.banks), warps_(warps_in(program.shape.block)) {
  block_.size = program.shape.block;
  block_.grid_blocks = program.shape.grid.count();
  block_.shared.resize(program.shared_bytes);
  block_.shared_start = program.shared_start;
  block_.shared_limit = program.shared_limit;
}

Dim3 Interpreter::cluster() const { return cluster_of(program_.kernel.resources, program_.shape).value_or(Dim3{}); }

void Interpreter::start(uint64_t index, std::span<Observer* const> observers, const RunOptions& options) {
  if (!options.keep_stores) global_.forget_stores();
  global_.enter_block(index);
  const Dim3 place = program_.shape.grid.at(index);
  const Dim3 cluster = this->cluster();
  block_.index = place;
  block_.rank_in_cluster = cluster.index_of({place.x % cluster.x, place.y % cluster.y, place.z % cluster.z});
  block_.sm = index % program_.sm_count;
  if (program_.pipelined) lead_cluster(block_, program_.shape.grid, cluster);
  barriers_ = {};
  checks_ = options.incidents != nullptr && !options.only_warp;
  parted_.reset();
  block_.tensor_granules = 0;
  // So that no block's result depends on which ran before it. The compiler's own code expects zeros in what is
  // reserved.
  const size_t cleared = program_.in_full ? block_.shared_limit : block_.shared_start;
  std::fill_n(block_.shared.begin(), std::min(cleared, block_.shared.size()), 0);
  if (program_.in_full) {
    for (size_t warp = 0; warp < block_.cluster_arrivals.size(); ++warp)
      block_.cluster_arrivals[warp] = warp < warps_.size() ? 0 : UINT32_MAX;
  }
  const Machine shared{.constants = program_.constants.data(),
                       .first_uniform_row = program_.first_uniform_row,
                       .block = &block_,
                       .global = &global_,
                       .banks = &program_.banks,
                       .mapped = options.mapped,
                       .incidents = options.incidents,
                       .stack_top = static_cast<uint32_t>(program_.local_bytes),
                       .observers = observers,
                       .first_op = program_.ops.data()};
  states_.assign(warps_.size(), State::finished);
  for (int warp = 0; warp < std::ssize(warps_); ++warp) {
    if (options.only_warp.value_or(warp) != warp) continue;
    warps_[warp].start(program_, shared, warp);
    states_[warp] = State::ready;
  }
}

void Interpreter::arrive(int warp) {
  const Warp::BarrierUse& use = warps_[warp].barrier;
  Barrier& barrier = barriers_[use.number];
  barrier = {barrier.warps + 1,
             {use.number, use.threads, use.reduction, barrier.use.voters + use.voters, barrier.use.votes + use.votes}};
}

// The compiler may copy a barrier, so they are told apart by line where there are lines.
void Interpreter::compare_places(uint32_t number) {
  const auto same = [&](uint32_t a, uint32_t b) {
    if (a == b) return true;
    const Location place = user_location(program_.kernel, static_cast<int>(a));
    return place.known() && place == user_location(program_.kernel, static_cast<int>(b));
  };
  const auto waits = [&](size_t warp) {
    return states_[warp] == State::at_barrier && warps_[warp].barrier.number == number;
  };
  uint32_t first = UINT32_MAX, last = 0;
  for (size_t warp = 0; warp < warps_.size(); ++warp) {
    const Warp::BarrierUse& use = warps_[warp].barrier;
    if (!waits(warp)) continue;
    first = std::min({first, use.pc, use.other_pc.value_or(use.pc)});
    last = std::max({last, use.pc, use.other_pc.value_or(use.pc)});
  }
  if (first > last || same(first, last)) return;
  for (size_t warp = 0; warp < warps_.size(); ++warp) {
    const Warp::BarrierUse& use = warps_[warp].barrier;
    if (!waits(warp) || (use.pc != first && use.other_pc != first)) continue;
    if (!parted_) parted_ = warps_[warp].machine().fault(Fault::Kind::divergent_barrier, first, 0);
    parted_->other_pc = last;
    parted_->arriving +=
        use.other_pc ? (use.pc == first ? use.voters - use.other_voters : use.other_voters) : use.voters;
  }
}

// Warps with roles of their own may meet at different instructions, but then all pass the same number of barriers.
void Interpreter::check_barrier_counts(Incidents& incidents) const {
  uint32_t fewest = UINT32_MAX, most = 0;
  for (const Warp& warp : warps_) {
    fewest = std::min(fewest, warp.barriers_at_exit().first);
    most = std::max(most, warp.barriers_at_exit().second);
  }
  if (fewest != most) incidents.add(*parted_);
}

Fault Interpreter::fault_of_live_warp(Fault::Kind kind) const {
  const Warp& warp = warps_[last_warp_];
  return warp.machine().fault(kind, warp.pc() - (kind == Fault::Kind::endless || warp.pc() == 0 ? 0 : 1), 0);
}

// Warps that have finished count as arrived at a barrier of the whole block.
void Interpreter::open_barriers(bool alone) {
  const auto live = std::ranges::count_if(states_, [](State state) { return state != State::finished; });
  for (Barrier& barrier : barriers_) {
    if (barrier.warps == 0) continue;
    const Warp::BarrierUse use = barrier.use;
    const bool complete = use.threads == 0 || alone ? barrier.warps >= live
                                                    : barrier.warps * kWarpSize >= static_cast<int64_t>(use.threads);
    if (!complete) continue;
    if (checks_ && !parted_ && use.threads == 0) compare_places(use.number);
    const std::array<uint32_t, 4> results{0, static_cast<uint32_t>(use.votes), use.votes == use.voters, use.votes > 0};
    for (size_t warp = 0; warp < warps_.size(); ++warp) {
      if (states_[warp] != State::at_barrier || warps_[warp].barrier.number != use.number) continue;
      warps_[warp].pass_barrier(results[use.reduction]);
      states_[warp] = State::ready;
    }
    barrier = {};
  }
}

BlockRun Interpreter::run_block(uint64_t index, std::span<Observer* const> observers, const RunOptions& options) {
  start(index, observers, options);
  return resume(options);
}

BlockRun Interpreter::resume(const RunOptions& options) {
  // In a full execution a warp yields after so many instructions, in case it waits in a way that is not recognised.
  constexpr int64_t kSlice = 1 << 18;
  // A warp that waits runs a few instructions each time it looks. A round with no more than that is idle.
  constexpr int kIdleInstructions = 256, kIdleRounds = 2;
  BlockRun run;
  int64_t budget = options.budget;
  const auto count = [&](State state) { return std::ranges::count(states_, state); };
  for (int idle_rounds = 0; run.end == BlockRun::End::finished && count(State::finished) < std::ssize(warps_);) {
    if (count(State::ready) + count(State::waiting) == 0) {
      run.end = BlockRun::End::deadlocked;
      run.pc = warps_[std::ranges::find(states_, State::at_barrier) - states_.begin()].pc() - 1;
    }
    ++idle_rounds;
    for (int number = 0; number < std::ssize(warps_) && run.end == BlockRun::End::finished; ++number) {
      Warp& warp = warps_[number];
      State& state = states_[number];
      if (state != State::ready && state != State::waiting) continue;
      if (state == State::waiting && idle_rounds > kIdleRounds) {
        if (program_.in_full) {
          run.end = BlockRun::End::waiting;
          break;
        }
        warp.stop_waiting();
        run.waited_for_others = true;
        idle_rounds = 0;
      }
      const int64_t allowed = std::min(budget, program_.in_full ? kSlice : options.warp_limit - warp.instructions());
      int64_t left = allowed;
      block_.pipeline.stalled = idle_rounds >= kIdleRounds;
      Warp::Pause pause = warp.run(options.loops, left);
      budget -= allowed - left;
      if (pause == Warp::Pause::out_of_budget && budget > 0) {
        pause = warp.instructions() >= options.warp_limit ? Warp::Pause::finished : Warp::Pause::waiting;
        run.cut_short |= pause == Warp::Pause::finished;
      }
      if (pause != Warp::Pause::waiting || warp.progressed() || allowed - left > kIdleInstructions) {
        idle_rounds = 0;
        run.progressed = true;
      }
      if (pause != Warp::Pause::finished) last_warp_ = number;
      run.sampled_loops |= warp.sampled_loops();
      run.waited_for_others |= warp.left_wait();
      run.pc = warp.pc();
      switch (pause) {
        case Warp::Pause::finished:
          state = State::finished;
          run.lost_values |= warp.lost_values();
          block_.cluster_arrivals[number] = UINT32_MAX;
          break;
        case Warp::Pause::waiting: state = State::waiting; break;
        case Warp::Pause::at_barrier:
        case Warp::Pause::arrived:
          arrive(number);
          state = pause == Warp::Pause::arrived ? State::ready : State::at_barrier;
          break;
        case Warp::Pause::out_of_budget: run.end = BlockRun::End::out_of_budget; break;
        case Warp::Pause::trapped: run.end = BlockRun::End::trapped; break;
      }
      if (barriers_[warp.barrier.number].use.threads != 0) open_barriers(options.only_warp.has_value());
    }
    open_barriers(options.only_warp.has_value());
  }
  if (parted_ && run.end == BlockRun::End::finished && !run.cut_short) check_barrier_counts(*options.incidents);
  run.instructions = options.budget - budget;
  run.lost_tensor = block_.pipeline.lost_tensor;
  return run;
}

}  // namespace warpgauge
