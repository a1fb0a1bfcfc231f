#include "model/sample/traffic_probes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "model/sample/recorder.h"
#include "model/trace/coalescing.h"

namespace warpgauge {
namespace {

// Notes where each warp first reads each buffer.
class StartObserver final : public Observer {
 public:
  struct Start {
    uint64_t address = 0;
    int warp = 0;
    int64_t steps = 0;  ///< That the warp had been seen to take.
  };

  explicit StartObserver(const LaunchTrace& launch) : memory_(launch.memory), steps_(warps_in(launch.shape.block)) {}

  void on_steps(int warp, std::span<const Step> steps, double /*weight*/) override {
    steps_[warp] += std::ssize(steps);
  }
  void on_access(int warp, const Access& access, double /*weight*/) override {
    const bool reads = access.kind == AccessKind::load || access.kind == AccessKind::copy;
    if (reads && access.space == Space::global && access.lanes != 0)
      note(warp, access.addresses[first_lane(access.lanes)]);
  }
  void on_transfer(int warp, const Transfer& transfer, double /*weight*/) override {
    uint64_t address = transfer.tensor.address;
    for (int k = 0; k < transfer.tensor.rank; ++k)
      address += std::max(transfer.corner[k], 0) * transfer.tensor.strides[k];
    if (transfer.kind == AccessKind::copy) note(warp, address);
  }

  std::map<uint16_t, Start> starts;

 private:
  void note(int warp, uint64_t address) {
    starts.try_emplace(memory_.buffer_of(address / kLineBytes), Start{address, warp, steps_[warp]});
  }

  const AddressSpace& memory_;
  std::vector<int64_t> steps_;
};

class Prober {
 public:
  Prober(Interpreter& interpreter, const LaunchTrace& launch)
      : interpreter_(interpreter),
        launch_(launch),
        pipelined_(interpreter.program().pipelined),
        grid_(launch.shape.grid),
        step_(pipelined_ ? interpreter.cluster() : Dim3{}),
        middle_(busy_middle()) {}

  TrafficProbes run() {
    constexpr double kLargePipeline = 20'000;  // Instructions. Its tiles are shared whole or not at all.
    TrafficProbes probes{visit(grid_.index_of(middle_))};
    if (probes.centre->cut_short)
      probes.centre_scale =
          std::max(launch_.work.of(probes.centre->index).total / probes.centre->full_instructions, 1.0);
    if (mean_work() < kMuchLess * launch_.work.of(probes.centre->index).total)
      probes.centre_scale *= mean_traffic_over(*probes.centre);
    if (all_buffers_.empty()) return probes;
    if (!pipelined_ || probes.centre->instructions < kLargePipeline) visit_others(probes);
    // One warp alone gets to the stores after a loop that was too long for the block.
    if (probes.centre->cut_short && !pipelined_) {
      constexpr int64_t kWarpBudget = 2'000'000;
      const RunOptions alone{.loops = {.spread = false}, .only_warp = 0, .warp_limit = kWarpBudget};
      probes.ends.push_back(trace_block(interpreter_, launch_, probes.centre->index, alone, false));
    }
    find_starts(probes);
    return probes;
  }

 private:
  static constexpr double kMuchLess = 2.0 / 3;

  double mean_work() const { return launch_.work.instructions / static_cast<double>(grid_.count()); }

  // The middle of the grid, or of its work if the blocks there have little, as where one launch copies unlike arrays.
  Dim3 busy_middle() const {
    const Dim3 middle{grid_.x / 2, grid_.y / 2, grid_.z / 2};
    const auto& works = launch_.work.blocks;
    if (launch_.work.of(grid_.index_of(middle)).total >= kMuchLess * mean_work()) return middle;
    double left = launch_.work.instructions / 2;
    for (size_t k = 0; k + 1 < works.size(); ++k) {
      left -= works[k].total * static_cast<double>(works[k + 1].first - works[k].first);
      if (left <= 0) return grid_.at(works[k].probed);
    }
    return grid_.at(works.back().probed);
  }

  // A light block may touch less, or only compute less. The mean lies between it and the centre as its work does.
  double mean_traffic_over(const BlockTrace& centre) {
    const auto granules = [](const BlockTrace& block) {
      double count = 0;
      block.for_each_line([&](const MemoryRequest& request, const LineRequest& line) {
        count += request.weight * static_cast<float>(std::popcount(line.fresh_granules));
      });
      return count;
    };
    const BlockWork lightest = std::ranges::min(launch_.work.blocks, {}, &BlockWork::total);
    const double span = std::max(launch_.work.of(centre.index).total - lightest.total, 1.0);
    const double least = std::min(granules(*visit(lightest.probed)) / std::max(granules(centre), 1.0), 1.0);
    return std::lerp(least, 1.0, std::clamp((mean_work() - lightest.total) / span, 0.0, 1.0));
  }

  SharedBlock visit(uint64_t index) {
    constexpr int64_t kBlockBudget = 400'000;
    RunOptions options{.loops = {.spread = false}};
    (pipelined_ ? options.budget : options.warp_limit) =
        kBlockBudget / (pipelined_ ? 1 : warps_in(launch_.shape.block));
    SharedBlock block = trace_block(interpreter_, launch_, index, options, false);
    last_buffers_.clear();
    uint32_t last = UINT32_MAX;
    block->for_each_line([&](const MemoryRequest&, const LineRequest& line) {
      if (std::exchange(last, line.buffer) != line.buffer) last_buffers_.insert(line.buffer);
    });
    all_buffers_.insert(last_buffers_.begin(), last_buffers_.end());
    return block;
  }

  void visit_others(TrafficProbes& probes) {
    constexpr uint32_t kInset = 32;
    const auto [x, y, z] = middle_;
    if (x >= step_.x) probes.neighbours[0] = visit(grid_.index_of({x - step_.x, y, z}));
    if (y >= step_.y) probes.neighbours[1] = visit(grid_.index_of({x, y - step_.y, z}));
    if (z >= step_.z) probes.neighbours[2] = visit(grid_.index_of({x, y, z - step_.z}));
    if (grid_.count() <= 2) return;
    // Where the first or the last block returns early, as on the border of a stencil, one further in shows the extent.
    const auto inset = [](uint32_t size) { return (size / kInset + 1) % size; };
    const uint64_t last = grid_.count() - 1, inner = grid_.index_of({inset(grid_.x), inset(grid_.y), inset(grid_.z)});
    for (const auto& [end, further_in] : {std::pair{uint64_t{0}, inner}, {last, last - inner}}) {
      probes.ends.push_back(visit(end));
      if (last_buffers_.size() < all_buffers_.size()) probes.ends.push_back(visit(further_in));
    }
  }

  std::map<uint16_t, uint64_t> starts_of(Dim3 block) {
    std::map<uint16_t, uint64_t> addresses;
    for (const RunOptions& options : runs_) {
      StartObserver observer(launch_);
      spent_ +=
          interpreter_.run_block(grid_.index_of(block), std::array<Observer*, 1>{&observer}, options).instructions;
      for (const auto& [buffer, start] : observer.starts) addresses.try_emplace(buffer, start.address);
    }
    return addresses;
  }

  // Whether a few blocks far apart start where the steps from the middle block to its neighbours say.
  bool starts_rise_evenly() {
    constexpr uint64_t kTrials = 4;
    const auto [x, y, z] = middle_;
    auto centre = starts_of(middle_);
    std::array before{x > 0 ? starts_of({x - 1, y, z}) : centre, y > 0 ? starts_of({x, y - 1, z}) : centre,
                      z > 0 ? starts_of({x, y, z - 1}) : centre};
    for (uint64_t trial = 1; trial <= kTrials; ++trial) {
      const Dim3 block = grid_.at(scramble(trial) % grid_.count());
      const std::array offsets{uint64_t{block.x} - x, uint64_t{block.y} - y, uint64_t{block.z} - z};
      for (const auto& [buffer, address] : starts_of(block)) {
        uint64_t expected = centre[buffer];
        for (size_t k = 0; k < offsets.size(); ++k) expected += offsets[k] * (centre[buffer] - before[k][buffer]);
        if (address != expected) return false;
      }
    }
    return true;
  }

  // Only the warps that read first are run, and only so far. In a pipeline they may be told where by another warp; a
  // block at which they start elsewhere when alone shows that, and then all warps are run.
  void plan_runs() {
    constexpr int64_t kEarly = 2048, kUnseenSteps = 192;
    const RunOptions early{.only_warp = pipelined_ ? std::nullopt : std::optional(0), .warp_limit = kEarly};
    StartObserver first(launch_);
    interpreter_.run_block(grid_.index_of(middle_), std::array<Observer*, 1>{&first}, early);
    std::map<int, int64_t> readers;
    int64_t longest = 0;
    for (const auto& [buffer, start] : first.starts)
      longest = std::max(longest, readers[start.warp] = std::max(readers[start.warp], start.steps + kUnseenSteps));
    for (const auto& [warp, steps] : readers) runs_.push_back({.only_warp = warp, .warp_limit = steps});
    if (!pipelined_ || readers.empty()) return;
    const auto alone = starts_of({0, 0, 0});
    const auto quick = std::exchange(runs_, {{.warp_limit = longest}});
    if (starts_of({0, 0, 0}) == alone) runs_ = quick;
  }

  void find_starts(TrafficProbes& probes) {
    constexpr uint64_t kMostStarts = 1024;
    const int64_t budget = pipelined_ ? 400'000 : 120'000;
    if (grid_.count() <= 2) return;
    plan_runs();
    if (runs_.empty() || (!pipelined_ && starts_rise_evenly())) return;
    const Dim3 clusters{grid_.x / step_.x, grid_.y / step_.y, grid_.z / step_.z};
    probes.blocks_a_start = static_cast<int>(step_.count());
    for (uint64_t index = 0; index < std::min(clusters.count(), kMostStarts) && spent_ < budget; ++index) {
      const Dim3 place = clusters.at(index);
      for (const auto& [buffer, address] : starts_of({place.x * step_.x, place.y * step_.y, place.z * step_.z}))
        probes.starts[buffer].push_back(address);
    }
  }

  Interpreter& interpreter_;
  const LaunchTrace& launch_;
  bool pipelined_;
  Dim3 grid_;
  Dim3 step_;  ///< Between the blocks that can be run.
  Dim3 middle_;
  std::set<uint16_t> all_buffers_, last_buffers_;
  std::vector<RunOptions> runs_;  ///< That show where a block starts to read.
  int64_t spent_ = 0;
};

}  // namespace

TrafficProbes trace_probes(Interpreter& interpreter, const LaunchTrace& launch) {
  return Prober(interpreter, launch).run();
}

}  // namespace warpgauge
