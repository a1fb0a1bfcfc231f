#include "model/timing/grid/spread.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <queue>
#include <vector>

#include "model/trace/first_wave.h"
#include "model/trace/lanes.h"

namespace warpgauge {
namespace {

class FluidSm {
 public:
  FluidSm(double capacity, double speed) : capacity_(capacity * speed), speed_(speed) {}

  void add(FluidBlock block) { blocks_.push_back({block.work, speed_ * block.work / block.cycles_alone}); }
  size_t size() const { return blocks_.size(); }

  /// Shares the capacity out, and returns when the next block will end.
  double next_end() {
    double left = capacity_, soonest = 1e300;
    for (size_t i = 0; i < blocks_.size(); ++i) {
      Running& block = blocks_[i];
      left -= block.rate = std::min(block.top_rate, left);
      if (block.rate <= 0 || block.work >= soonest * block.rate) continue;
      soonest = block.work / block.rate;
      ending_ = i;
    }
    return now_ + soonest;
  }

  void run_until(double time, FluidTotals& spread) {
    const double span = time - std::exchange(now_, time);
    spread.active_cycles += span;
    spread.block_cycles += span * static_cast<double>(blocks_.size());
    for (Running& block : blocks_) block.work = std::max(block.work - span * block.rate, 0.0);
    blocks_.erase(blocks_.begin() + static_cast<ptrdiff_t>(ending_));
  }

 private:
  struct Running {
    double work;
    double top_rate;
    double rate = 0;
  };

  double capacity_;
  double speed_;
  double now_ = 0;
  std::vector<Running> blocks_;
  size_t ending_ = 0;
};

FluidTotals follow(const FluidGpu& gpu, uint64_t next, uint64_t end, const std::function<FluidBlock(uint64_t)>& block) {
  FluidTotals spread;
  std::vector<FluidSm> sms;
  sms.reserve(gpu.sms);
  // Steps of the golden ratio spread the speeds evenly over any number of SMs, starting from the mean.
  for (int sm = 0; sm < gpu.sms; ++sm)
    sms.emplace_back(gpu.capacity, 1 + gpu.speed_spread * (2 * std::fmod(0.5 + sm * std::numbers::phi, 1) - 1));
  const uint64_t first_wave = std::min(end, sms.size() * gpu.blocks_per_sm);
  const auto start_next = [&](FluidSm& sm) {
    if (next == end) return;
    const FluidBlock started = block(dealt_at(next++, sms.size(), first_wave));
    spread.work += started.work;
    sm.add(started);
  };
  for (int slot = 0; slot < gpu.blocks_per_sm; ++slot) std::ranges::for_each(sms, start_next);
  // Of blocks that end together, the SM that has had fewest takes the next.
  using Ending = std::tuple<double, uint64_t, FluidSm*>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings;
  for (FluidSm& sm : sms) {
    if (sm.size() > 0) endings.emplace(sm.next_end(), 0, &sm);
  }
  while (!endings.empty()) {
    const auto [time, turns, sm] = endings.top();
    endings.pop();
    sm->run_until(spread.cycles = time, spread);
    start_next(*sm);
    if (sm->size() > 0) endings.emplace(sm->next_end(), turns + 1, sm);
  }
  return spread;
}

}  // namespace

FluidTotals spread_blocks(const FluidGpu& gpu, uint64_t count, const std::function<FluidBlock(uint64_t)>& block) {
  constexpr uint64_t kFollowedWaves = 8, kFrontSample = 2048;
  // Whole waves are left to the front, so that the last wave is as full as it really is.
  const uint64_t wave = static_cast<uint64_t>(gpu.sms) * gpu.blocks_per_sm;
  const uint64_t front = (count / wave - std::min(count / wave, kFollowedWaves)) * wave;
  FluidTotals spread = follow(gpu, front, count, block);
  if (front == 0) return spread;

  const uint64_t sampled = std::min(front, kFrontSample);
  double work = 0, alone = 0;
  for (uint64_t k = 0; k < sampled; ++k) {
    const FluidBlock like =
        block(front / sampled * k + front % sampled * k / sampled + scramble(k) % (front / sampled));
    work += like.work * static_cast<double>(front) / static_cast<double>(sampled);
    alone += like.cycles_alone * static_cast<double>(front) / static_cast<double>(sampled);
  }
  // A full SM is held either by its capacity or by its blocks' own pace, so many at a time.
  const double sm_cycles = std::max(work / gpu.capacity, alone / gpu.blocks_per_sm);
  return {spread.cycles + sm_cycles / gpu.sms, spread.active_cycles + sm_cycles,
          spread.block_cycles + sm_cycles * gpu.blocks_per_sm, spread.work + work};
}

}  // namespace warpgauge
