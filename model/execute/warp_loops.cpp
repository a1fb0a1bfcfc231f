// What a warp does at the head of a loop: it samples iterations, or finds that it is waiting for another.
#include <algorithm>

#include "model/execute/warp.h"

namespace warpgauge {

void Warp::reweigh(LoopSampler::Verdict verdict) {
  if (verdict.lanes == 0) return;
  flush();
  sampled_loops_ = true;
  for (Group& group : groups_) {
    if ((group.lanes & verdict.lanes) != 0) group.weight = std::max(group.weight * verdict.factor, 1.0);
  }
  machine_.weight = groups_.back().weight;
}

// Whether the loop's poll has read the same values for a few iterations on end. Invented values are no better: a
// scan that looks back over earlier blocks for one that has finished would never find it.
bool Warp::still_polling(const Loop& loop, int64_t iteration) {
  constexpr int kPatience = 2;
  if (std::exchange(machine_.polled_invented, false) && iteration + 1 >= kPatience) return true;
  const Row& polled = machine_.rows[program_->ops[loop.poll].dest];
  fruitless_polls_ = std::exchange(polled_, polled) == polled ? fruitless_polls_ + 1 : 0;
  return fruitless_polls_ >= kPatience;
}

// Whether the last iteration changed nothing, which shows a poll that lies in a called function, as in debug builds.
// It looks only after iterations 4, 8, 16 and so on.
bool Warp::stands_still(int64_t iteration) {
  constexpr int64_t kFirstLook = 4;
  const auto looks_at = [](int64_t number) { return number >= kFirstLook && (number & (number - 1)) == 0; };
  if (looks_at(iteration)) earlier_ = {rows_, local_};
  return looks_at(iteration - 1) && earlier_.first == rows_ && earlier_.second == local_;
}

// The lock that these lanes spin on may be held by lanes that wait for them at a BSYNC. The hardware lets those go on.
Warp::Outcome Warp::wait_in_loop(const Loop& loop) {
  const bool wants_lock = loop.poll < 0 || program_->ops[loop.poll].access == AccessKind::atomic;
  groups_.back().spinning = true;
  bool released = false;
  for (const Group& group : groups_) {
    if (!wants_lock || group.state != Group::State::converging) continue;
    machine_.convergence[group.awaits] &= ~group.lanes;
    released = true;
  }
  progressed_ |= released;
  if (released) wake(Group::State::converging, [](const Group&) { return true; });
  return released ? Outcome::reschedule : Outcome::waiting;
}

Warp::Outcome Warp::enter_loop_head(const Op& op, const LoopSampling& sampling) {
  const Loop& loop = program_->loops[op.loop];
  LoopSampler& sampler = loops_[op.loop];
  const Mask lanes = groups_.back().lanes;
  const bool continues = (lanes & ~sampler.returning) == 0 && lanes == sampler.lanes();
  const bool enters = (lanes & sampler.returning) == 0;
  sampler.returning &= ~lanes;
  if (!continues) {
    const bool may_wait = loop.poll >= 0 || loop.has_call;
    progressed_ |= !std::exchange(groups_.back().spinning, false) && enters && may_wait;
    if (may_wait && std::exchange(gives_up_, false) && loop.exit >= 0)
      return jump(lanes, loop.exit), Outcome::reschedule;
    if (loop.poll >= 0) fruitless_polls_ = 0;
    reweigh(sampler.restart(lanes));
    return Outcome::carry_on;
  }
  // No warp of its own block can end this wait, and all of them leave in the same round.
  if (loop.polls_as_block && sampler.iteration() > 0) {
    left_wait_ = true;
    return jump(lanes, loop.exit), Outcome::reschedule;
  }
  if (loop.poll >= 0 && !loop.polls_as_block ? still_polling(loop, sampler.iteration())
                                             : loop.has_call && !loop.predictable && stands_still(sampler.iteration()))
    return wait_in_loop(loop);
  const auto pending = static_cast<double>(step_count_);
  const double weighted = (clock_.weighted + pending * machine_.weight) / machine_.weight;
  reweigh(sampler.iterate(*program_, loop, sampling, machine_, {clock_.run + step_count_, weighted}));
  return Outcome::carry_on;
}

}  // namespace warpgauge
