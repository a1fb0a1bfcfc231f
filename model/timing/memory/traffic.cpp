#include "model/timing/memory/traffic.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "model/timing/memory/footprint.h"
#include "model/trace/coalescing.h"
#include "model/trace/line_table.h"

namespace warpgauge {
namespace {

class Estimator {
 public:
  Estimator(const LaunchTrace& trace, const GridContext& context, const Device& device)
      : trace_(trace),
        context_(context),
        timing_(device.timing),
        blocks_(static_cast<double>(trace.shape.grid.count())),
        sizes_{1.0 * trace.shape.grid.x, 1.0 * trace.shape.grid.y, 1.0 * trace.shape.grid.z},
        resident_(std::min(context.resident_blocks, blocks_)),
        uses_(find_footprint(trace.probes, trace.memory, blocks_, resident_)) {
    traffic_.l2_capacity_bytes = timing_.l2_shared_fraction * device.limits.l2_bytes;
    constexpr double kUsualGpc = 16;
    const auto& gpcs = device.limits.gpc_sizes;
    gpc_share_ = (gpcs.empty() ? kUsualGpc : std::ranges::max(gpcs)) / (sms_ = device.limits.sm_count);
  }

  Traffic run() {
    if (uses_.empty()) return traffic_;
    for (auto& [buffer, use] : uses_) {
      if (use.goes_on) use.extent = std::max(use.extent, std::min(read_once(use), use.size));
    }
    find_paying_parts();
    find_horizon();
    settle_reads();
    settle_writes();
    find_hottest_slice();
    return traffic_;
  }

 private:
  // The part of what is shared along each dimension that one block pays for. If L2 keeps it, the n blocks of a row
  // fetch it once between them and each pays 1/n. If not, only the r of them that are resident together do. Blocks
  // start in order of their index, so between two neighbours in y lie a whole row of blocks and their traffic, and in z
  // a whole plane; and between two waves lies the traffic of one.
  void find_paying_parts() {
    std::array<double, 3> between{1, sizes_[0], sizes_[0] * sizes_[1]};
    const auto resident_parts = parts_ = parts_among(resident_);
    for (size_t k = 0; k < sizes_.size(); ++k) {
      double bytes = 0;
      for (const auto& [buffer, use] : uses_)
        bytes += std::max(between[k], resident_) * (use.reads.paid(parts_) + use.writes.paid(parts_));
      parts_[k] = std::lerp(resident_parts[k], 1 / sizes_[k], retained(bytes));
    }
  }

  // The same if just so many blocks in a row shared what they read.
  std::array<double, 3> parts_among(double run) const {
    std::array<double, 3> parts{};
    for (size_t k = 0; k < sizes_.size(); run /= sizes_[k++]) parts[k] = 1 / std::clamp(run, 1.0, sizes_[k]);
    return parts;
  }

  // What the grid reads of a buffer if L2 loses nothing.
  double read_once(const BufferUse& use) const { return blocks_ * paid_reads(use, parts_among(blocks_), blocks_); }

  // Where the order of tiles is known: the longest run of blocks whose data fits in L2, and at least a wave.
  void find_horizon() {
    const auto bytes_of = [&](double blocks) {
      double bytes = 0;
      for (const auto& [buffer, use] : uses_)
        bytes += blocks * (paid_reads(use, parts_, blocks) + use.writes.paid(parts_));
      return bytes;
    };
    horizon_ = resident_;
    while (horizon_ < blocks_ && bytes_of(2 * horizon_) <= traffic_.l2_capacity_bytes)
      horizon_ = std::min(2 * horizon_, blocks_);
  }

  static double paid_reads(const BufferUse& use, const std::array<double, 3>& parts, double run) {
    return use.order.repeats() ? use.reads.total() * use.order.distinct_share(run) : use.reads.paid(parts);
  }

  // A request can merge only with one from the same GPC, so a line must have another reader there. Blocks
  // are close enough in time if they start together, as a first wave does, or soon after each other.
  double unmerged_share(const BufferUse& use) const {
    const double together = blocks_ <= resident_ ? blocks_ : std::min(resident_, sms_ / 2);
    const double readers = use.reads.total() / paid_reads(use, parts_among(together), together);
    return std::lerp(1 / std::max(timing_.l2_merge_gain, 1.0), 1.0, std::exp(-(readers - 1) * gpc_share_));
  }

  // The share of a stream of this size that is still in L2 when it is read again: all of it up to the capacity, and
  // then less in a line, down to none at twice that.
  double retained(double bytes) const { return std::clamp(2 - bytes / traffic_.l2_capacity_bytes, 0.0, 1.0); }

  // What the grid asks of a buffer, beyond what neighbours share.
  double asked_of(const BufferUse& use) const {
    return blocks_ * std::max(paid_reads(use, parts_, horizon_), use.writes.paid(parts_));
  }

  // Small arrays mostly pass from one launch to the next in L2.
  bool stays_in_program(double bytes) const {
    constexpr double kSmallShare = 1.0 / 32;
    return context_.caches.in_program && bytes < kSmallShare * traffic_.l2_capacity_bytes;
  }

  void settle_reads() {
    double footprint = 0;
    for (const auto& [buffer, use] : uses_) footprint += std::min(asked_of(use), use.extent);
    overflow_ = 1 - retained(footprint);
    cold_share_ = context_.caches.warm ? overflow_ : 1;
    for (const auto& [buffer, use] : uses_) {
      if (use.reads.total() == 0) continue;
      // The known part of a tile order may end before the grid has moved on to the rest of the buffer.
      const bool moves_on = use.order.repeats() && use.order.span() + 2 * use.block_span < use.extent;
      const double least = moves_on ? std::min(use.extent, blocks_ * use.reads.total()) : 0;
      const double wanted = std::max(blocks_ * paid_reads(use, parts_, horizon_), least),
                   once = std::max(read_once(use), least);
      // A tile that comes again only after L2 has lost it is fetched again, which the waves have already counted.
      constexpr double kRoughly = 1.25;
      const double again = once <= kRoughly * use.extent && resident_ < blocks_ ? std::max(wanted - once, 0.0) : 0;
      const double fetched =
          (stays_in_program(use.extent) ? 0 : cold_share_) * (beyond_l2(wanted - again, use) + again);
      BufferTraffic& traffic = traffic_.buffers[buffer];
      traffic.read_from_dram = fetched / (blocks_ * use.reads.total());
      traffic.waits = waiting_shares(use);
      traffic.abuts = use.abuts;
      traffic.unmerged = unmerged_share(use);
      for (double& share : traffic.waits) share *= fetched / wanted;
      traffic_.dram_read_bytes += fetched;
    }
    if (context_.caches.dram_read_bytes && traffic_.dram_read_bytes > 0)
      scale_reads(*context_.caches.dram_read_bytes / traffic_.dram_read_bytes);
  }

  void scale_reads(double factor) {
    traffic_.dram_read_bytes *= factor;
    for (auto& [buffer, traffic] : traffic_.buffers) {
      traffic.read_from_dram *= factor;
      for (double& share : traffic.waits) share = std::min(share * factor, 1.0);
    }
  }

  // A halo to the side is fetched by the neighbour at about the same time, so both wait for it. One above or behind is
  // read at another point of the neighbour's work, so only one does. Whole rows and columns are waited for by the block
  // that leads, and data that all blocks read by the first wave.
  std::array<double, 3> waiting_shares(const BufferUse& use) const {
    constexpr double kOwnShareBesideHalo = 0.1;
    if (use.order.repeats()) return {1, use.order.distinct_share(horizon_), use.order.distinct_share(horizon_)};
    const Sharing& reads = use.reads;
    size_t everywhere = 0;
    for (size_t dimension = 0; dimension < sizes_.size(); ++dimension)
      everywhere |= sizes_[dimension] > 1 ? 1U << dimension : 0;
    const double own = reads.bytes[0] / reads.total(),
                 by_all = everywhere != 0 ? reads.bytes[everywhere] / reads.total() : 0;
    const double leading = 1 - (1 - timing_.shared_wait_fraction) * by_all;
    const double with_sides = std::min(leading, own + reads.bytes[1] / reads.total());
    if (own > kOwnShareBesideHalo) return {leading, with_sides, with_sides};
    return {leading, own + timing_.shared_wait_fraction * by_all, own};
  }

  // A buffer that is read again and again hits as far as it fits beside what else enters L2 during one pass through it.
  double kept_between_visits(double wanted, const BufferUse& use) const {
    const double pass = std::min(use.extent / wanted, 1.0);
    double entering = 0;
    for (const auto& [buffer, other] : uses_) entering += std::min(other.extent, pass * asked_of(other));
    return std::min(traffic_.l2_capacity_bytes / std::max(entering, 1.0), 1.0);
  }

  // Each byte of the extent is fetched once, and each further request for it unless it hits.
  double beyond_l2(double wanted, const BufferUse& use) const {
    const double hits = use.banded() ? retained(2 * use.block_span) : kept_between_visits(wanted, use);
    return std::min(wanted, use.extent) + std::max(wanted - use.extent, 0.0) * (1 - hits);
  }

  void settle_writes() {
    const double kept = timing_.l2_dirty_fraction * traffic_.l2_capacity_bytes;
    // Writing a line again saves a write-back only while the dirty lines all fit.
    const auto dirtied = [&](const BufferUse& use) {
      const double written = blocks_ * (use.writes.paid(parts_) - use.clean_bytes),
                   once = std::min(written, use.extent);
      return once + (written - once) * std::clamp(use.extent / kept - 1, 0.0, 1.0);
    };
    double dirty = 0, entering = 0;
    for (const auto& [buffer, use] : uses_) {
      const double reads = blocks_ * use.reads.total();
      dirty += dirtied(use);
      entering += std::max(dirtied(use), reads > 0 ? reads * traffic_.buffers[buffer].read_from_dram : 0);
    }
    if (dirty == 0) return;
    // L2 ends up with the last of what entered it, of which the dirty lines have only their share.
    const double left = std::min(kept, traffic_.l2_capacity_bytes * dirty / entering);
    // In a running program, what this launch leaves dirty takes the place of what the last one left.
    const bool displaces = context_.caches.in_program && !stays_in_program(dirty);
    traffic_.dram_write_bytes = context_.caches.warm ? overflow_ * dirty
                                : displaces          ? dirty
                                                     : std::max(dirty - left, 0.0);
    traffic_.write_share =
        traffic_.dram_write_bytes / std::max(traffic_.dram_write_bytes + traffic_.dram_read_bytes, 1.0);
    for (const auto& [buffer, use] : uses_) {
      if (use.writes.total() == 0) continue;
      BufferTraffic& traffic = traffic_.buffers[buffer];
      traffic.written_to_dram = traffic_.dram_write_bytes * dirtied(use) / dirty / (blocks_ * use.writes.total());
      traffic.filled_from_dram = traffic.written_to_dram * use.partial_bytes / use.writes.total();
    }
  }

  // Work on addresses that three probed blocks update (or all, if fewer) is taken to stay on that slice for the whole
  // grid. The rest spreads over its buffer's slices, but over no more than the GPU has: that is its peak rate in
  // sectors a cycle, times the cycles that one slice needs for a sector.
  void find_hottest_slice() {
    struct SliceLoad {
      double cycles = 0;
      uint32_t visitors = 0;
    };
    const auto probes = trace_.probes.all();
    LineTable<SliceLoad> slices;
    std::map<uint16_t, double> of_buffer;
    for (size_t visitor = 0; visitor < probes.size(); ++visitor) {
      for_each_atomic(*probes[visitor], [&](const LineRequest& line, double cycles) {
        SliceLoad& load = slices[slice_of(line.line, timing_)];
        load = {load.cycles + cycles, load.visitors | 1U << visitor};
        of_buffer[line.buffer] += cycles;
      });
    }
    double total = 0, hottest = 0;
    slices.for_each([&](uint64_t /*slice*/, const SliceLoad& load) {
      total += load.cycles;
      if (lane_count(load.visitors) >= std::min<int>(std::ssize(probes), 3)) hottest = std::max(hottest, load.cycles);
    });
    for (const auto& [buffer, cycles] : of_buffer)
      hottest = std::max(hottest, cycles / slices_in(uses_.at(buffer).extent));
    const double all_slices = std::max(timing_.atomic_sectors * timing_.atomic_sector_interval, 1.0);
    traffic_.hottest_slice = std::max(total > 0 ? hottest / total : 0, 1 / all_slices);
  }

  double slices_in(double bytes) const {
    return bytes <= timing_.l2_slice_bytes / 2 ? 1 : std::max(std::ceil(bytes / timing_.l2_slice_bytes), 2.0);
  }

  // Gives each line of an atomic its share of the request's cycles.
  template <class Visit>
  void for_each_atomic(const BlockTrace& block, Visit visit) const {
    for (const WarpTrace& warp : block.warps) {
      const LineRequest* first = warp.lines.data();
      for (const MemoryRequest& request : warp.requests) {
        const std::span lines(std::exchange(first, first + request.lines), request.lines);
        if (request.kind != AccessKind::atomic || lines.empty()) continue;
        const float cycles = request_cycles(request, context_.modes[request.pc], timing_);
        for (const LineRequest& line : lines) visit(line, request.weight * cycles / static_cast<float>(lines.size()));
      }
    }
  }

  const LaunchTrace& trace_;
  const GridContext& context_;
  const Timing& timing_;
  double blocks_;
  std::array<double, 3> sizes_;
  double resident_;
  Footprint uses_;
  std::array<double, 3> parts_{1, 1, 1};
  double horizon_ = 1;  ///< So many blocks in a row share what they read.
  double sms_ = 1;
  double gpc_share_ = 1;  ///< Of the SMs.
  Traffic traffic_;
  double overflow_ = 0;  ///< The share of the launch's data that L2 cannot keep.
  double cold_share_ = 1;
};

}  // namespace

Traffic estimate_traffic(const LaunchTrace& trace, const GridContext& context, const Device& device) {
  return Estimator(trace, context, device).run();
}

}  // namespace warpgauge
