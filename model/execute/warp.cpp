#include "model/execute/warp.h"

#include <algorithm>

namespace warpgauge {

void Warp::start(const Program& program, const Machine& shared, int index) {
  const uint64_t threads = program.shape.block.count() - uint64_t{kWarpSize} * index;
  program_ = &program;
  rows_.resize(program.warp_rows);
  local_.resize(static_cast<size_t>(program.local_bytes) * kWarpSize);
  machine_ = shared;
  machine_.rows = rows_.data();
  machine_.local = local_;
  machine_.warp = index;
  const bool known = std::exchange(indexed_for_, {index, program.shape.block}) == std::pair(index, program.shape.block);
  for (int lane = 0; !known && lane < kWarpSize; ++lane) {
    const Dim3 at = program.shape.block.at(uint64_t{kWarpSize} * index + lane);
    std::tie(thread_index_[0][lane], thread_index_[1][lane], thread_index_[2][lane]) = std::tie(at.x, at.y, at.z);
  }
  machine_.thread_index = thread_index_.data();
  machine_.predicates[kTruePredicate] = kAllLanes;
  live_ = threads >= kWarpSize ? kAllLanes : (1U << threads) - 1;
  groups_.assign(1, {.lanes = live_});
  loops_.resize(program.loops.size());
  for (LoopSampler& loop : loops_) loop.returning = 0;
  clock_ = {};
  barrier = {};
  sampled_loops_ = gives_up_ = left_wait_ = false;
  fruitless_polls_ = 0;
  barriers_passed_ = 0;
  barriers_at_exit_ = {UINT32_MAX, 0};
}

bool Warp::lost_values() const { return std::ranges::any_of(loops_, &LoopSampler::lost_values); }

void Warp::flush() {
  if (step_count_ == 0) return;
  for (Observer* observer : machine_.observers)
    observer->on_steps(machine_.warp, {steps_.data(), step_count_}, machine_.weight);
  clock_.run += step_count_;
  clock_.weighted += machine_.weight * static_cast<double>(step_count_);
  step_count_ = 0;
}

Warp::Pause Warp::run(const LoopSampling& sampling, int64_t& budget) {
  progressed_ = false;
  while (budget > 0 && choose_group()) {
    const Outcome outcome = program_->in_full ? run_group_in_full(budget) : run_group(sampling, budget);
    if (outcome == Outcome::reschedule) continue;
    flush();
    if (outcome == Outcome::arrived) return Pause::arrived;
    if (outcome == Outcome::trapped) return Pause::trapped;
    // Lanes that spin let the others of their warp run first, since those may hold the lock.
    std::rotate(groups_.begin(), groups_.end() - 1, groups_.end());
    return Pause::waiting;
  }
  flush();
  return groups_.empty() ? Pause::finished : budget <= 0 ? Pause::out_of_budget : Pause::at_barrier;
}

// Moves the most recently split group that can run to the back. Returns false if none can.
bool Warp::choose_group() {
  if (groups_.size() <= 1 && (groups_.empty() || groups_[0].state == Group::State::at_barrier)) return false;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const auto ready = std::ranges::find(groups_.rbegin(), groups_.rend(), Group::State::ready, &Group::state);
    if (ready != groups_.rend()) {
      std::rotate(ready.base() - 1, ready.base(), groups_.end());
      return true;
    }
    // Rather than hang, the hardware lets lanes go on when those that they wait for are blocked elsewhere.
    if (attempt == 1 && machine_.incidents != nullptr) report_absent_lanes();
    wake(attempt == 0 ? Group::State::converging : Group::State::syncing, [](const Group&) { return true; });
  }
  return false;
}

// No lane can run, so a collective that still waits names lanes that wait elsewhere.
void Warp::report_absent_lanes() {
  const auto waiter = std::ranges::find(groups_, Group::State::syncing, &Group::state);
  // Before a barrier it is the compiler's own, and lanes that are at the barrier already are not absent.
  if (waiter == groups_.end() || program_->ops[waiter->pc].flow == Flow::block_barrier) return;
  Fault fault = machine_.fault(Fault::Kind::warp_sync_mask, waiter->pc - 1, first_lane(waiter->lanes));
  fault.absent = live_ & (fault.mask = waiter->awaits);
  for (const Group& group : groups_) {
    if (group.state == Group::State::syncing && group.awaits == waiter->awaits) fault.absent &= ~group.lanes;
  }
  if (fault.absent != 0) machine_.incidents->add(fault);
}

// The compiler puts a WARPSYNC before a block's barrier. Lanes that wait there release a collective, but take no part.
void Warp::report_lanes_at_barrier(Mask mask) {
  const Group* caller = nullptr;
  Mask absent = 0;
  for (const Group& group : groups_) {
    if (group.state != Group::State::syncing || group.awaits != mask) continue;
    if (program_->ops[group.pc].flow == Flow::block_barrier) absent |= group.lanes;
    if (program_->info[group.pc].cross_lane) caller = &group;
  }
  if (caller == nullptr || absent == 0) return;
  Fault fault = machine_.fault(Fault::Kind::warp_sync_mask, caller->pc - 1, first_lane(caller->lanes));
  std::tie(fault.mask, fault.absent) = std::pair(mask, absent);
  machine_.incidents->add(fault);
}

// Makes the chosen groups in that state ready, and merges those of them that are at one address.
void Warp::wake(Group::State state, const std::function<bool(const Group&)>& chosen) {
  // A stable partition that allocates nothing.
  auto woken = groups_.end();
  for (auto group = woken; group != groups_.begin();) {
    --group;
    if (group->state == state && chosen(*group)) woken = std::rotate(group, group + 1, woken);
  }
  for (auto group = woken; group != groups_.end(); ++group) {
    group->state = Group::State::ready;
    const auto twin = std::ranges::find(woken, group, group->pc, &Group::pc);
    if (twin != group) twin->lanes |= std::exchange(group->lanes, 0);
  }
  std::erase_if(groups_, [](const Group& group) { return group.lanes == 0; });
}

void Warp::release_groups() {
  for (size_t i = groups_.size(); i-- > 0;) {
    const Group waiter = groups_[i];
    if (waiter.state != Group::State::converging && waiter.state != Group::State::syncing) continue;
    const auto alike = [&](const Group& group) { return group.state == waiter.state && group.awaits == waiter.awaits; };
    Mask missing =
        live_ & (waiter.state == Group::State::converging ? machine_.convergence[waiter.awaits] : waiter.awaits);
    for (const Group& group : groups_) missing &= alike(group) ? ~group.lanes : kAllLanes;
    if (missing != 0) continue;
    if (waiter.state == Group::State::syncing && machine_.incidents != nullptr) report_lanes_at_barrier(waiter.awaits);
    wake(waiter.state, alike);
    i = groups_.size();
  }
}

void Warp::pass_barrier(uint32_t result) {
  machine_.barrier_result = result;
  barriers_passed_ += barrier.threads == 0;
  barrier = {};
  if (groups_.size() == 1) {
    groups_[0].state = Group::State::ready;
  } else {
    wake(Group::State::at_barrier, [](const Group&) { return true; });
  }
}

// The hot loop. Straight-line code stays in it; anything that changes the groups returns.
Warp::Outcome Warp::run_group(const LoopSampling& sampling, int64_t& budget) {
  const Op* const ops = program_->ops.data();
  uint32_t pc = groups_.back().pc;
  const Mask active = groups_.back().lanes;
  if (machine_.weight != groups_.back().weight) {
    flush();
    machine_.weight = groups_.back().weight;
  }
  while (true) {
    const Op& op = ops[pc];
    if (op.loop >= 0) {
      groups_.back().pc = pc;
      if (const Outcome outcome = enter_loop_head(op, sampling); outcome != Outcome::carry_on) return outcome;
    }
    if (step_count_ == steps_.size()) flush();
    const Mask on = active & machine_.test(op.guard);
    if (op.run != nullptr && on != 0) op.run(op, machine_, op.uniform ? kAllLanes : on);
    Step& step = steps_[step_count_++] = {pc++, active, on, 0};
    --budget;
    if (op.flow == Flow::next) continue;
    groups_.back().pc = pc;
    if (const Outcome outcome = transfer(op, step); outcome != Outcome::carry_on) return outcome;
    if (budget <= 0) return Outcome::reschedule;
    pc = groups_.back().pc;
  }
}

// The same with nothing to announce and no loop to sample.
Warp::Outcome Warp::run_group_in_full(int64_t& budget) {
  const Op* const ops = program_->ops.data();
  const Mask active = groups_.back().lanes;
  for (const Op* op = ops + groups_.back().pc;; op = ops + groups_.back().pc) {
    const Op* const first = op;
    if (op->loop >= 0) {
      if (const Outcome outcome = enter_loop_head(*op, {.keep = 1}); outcome != Outcome::carry_on) return outcome;
    }
    Mask on = 0;
    do {
      on = active & machine_.test(op->guard);
      if (op->run != nullptr && on != 0) op->run(*op, machine_, op->uniform ? kAllLanes : on);
      ++op;
    } while (op[-1].flow == Flow::next && op->loop < 0);
    budget -= op - first + std::exchange(machine_.extra_work, 0);
    groups_.back().pc = static_cast<uint32_t>(op - ops);
    // A plain branch that all its lanes agree on is the commonest transfer.
    if (const Op& last = op[-1]; last.flow == Flow::branch && last.mode == 0 && budget > 0) {
      const Mask taken = on & machine_.test(last.predicates[0]);
      if (taken == active && ops[last.offset].loop < 0) groups_.back().pc = last.offset;
      if (taken == 0 || (taken == active && ops[last.offset].loop < 0)) continue;
    }
    Step step{groups_.back().pc - 1, active, on, 0};
    if (const Outcome outcome = transfer(op[-1], step); outcome != Outcome::carry_on) return outcome;
    if (budget <= 0) return Outcome::reschedule;
  }
}

}  // namespace warpgauge
