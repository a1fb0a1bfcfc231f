#include "model/timing/memory/footprint.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "model/trace/line_table.h"

namespace warpgauge {
namespace {

uint32_t granule_words(int granule) { return 0xffffU << 16 * granule; }

struct LineWords {
  uint32_t touched = 0;
  uint32_t written = 0;
};

LineTable<LineWords> words_of(const BlockTrace& trace) {
  LineTable<LineWords> table;
  trace.for_each_line([&](const MemoryRequest& request, const LineRequest& line) {
    LineWords& words = table[line.line];
    words.touched |= line.words;
    if (request.kind == AccessKind::store || request.kind == AccessKind::atomic) words.written |= line.words;
  });
  return table;
}

bool leaves_gaps(LineWords words, int granule) {
  const uint32_t half = words.touched >> 16 * granule;
  const auto partial = [](uint32_t sector) { return sector != 0 && sector != 0xff; };
  return partial(half & 0xff) || partial(half >> 8 & 0xff);
}

bool leaves_a_sector(LineWords words, int granule) {
  const uint32_t half = words.written >> 16 * granule;
  return (half & 0xff) == 0 || (half & 0xff00) == 0;
}

// Sorts each granule that the block is the first of its warps to touch by the neighbours that touch it too.
void classify(const BlockTrace& centre, double scale, const LineTable<LineWords>& own,
              const std::array<LineTable<LineWords>, 3>& neighbours, Footprint& uses) {
  centre.for_each_line([&](const MemoryRequest& request, const LineRequest& line) {
    for (int granule = 0; granule < 2; ++granule) {
      if ((line.fresh_granules >> granule & 1) == 0) continue;
      const uint32_t words = granule_words(granule);
      size_t shared = 0;
      for (size_t k = 0; k < neighbours.size(); ++k)
        shared |= (neighbours[k].get(line.line).touched & words) != 0 ? 1U << k : 0;
      BufferUse& use = uses[line.buffer];
      use.goes_on = request.weight > 1;
      const double bytes = scale * request.weight * kGranuleBytes;
      (request.kind == AccessKind::store ? use.writes : use.reads).bytes[shared] += bytes;
      if (request.kind == AccessKind::atomic) use.writes.bytes[shared] += bytes;
      if (request.kind == AccessKind::store && shared == 0 && leaves_gaps(own.get(line.line), granule))
        use.partial_bytes += bytes;
      if (request.kind == AccessKind::store && shared == 0 && leaves_a_sector(own.get(line.line), granule))
        use.clean_bytes += bytes / 2;
    }
  });
}

// Blocks that read strips side by side each pay for their own words of a granule.
void find_strips(const BlockTrace& centre, const LineTable<LineWords>& own, const LineTable<LineWords>& before,
                 Footprint& uses) {
  struct Count {
    double granules = 0, abutting = 0, words = 0;
  };
  std::map<uint16_t, Count> counts;
  centre.for_each_line([&](const MemoryRequest& request, const LineRequest& line) {
    if (line.fresh_granules == 0 || request.kind == AccessKind::store || request.kind == AccessKind::atomic) return;
    const uint32_t mine = own.get(line.line).touched, theirs = before.get(line.line).touched;
    const uint32_t after_theirs = theirs << 1 | before.get(line.line - 1).touched >> 31;
    const bool abuts = mine != UINT32_MAX && (mine & theirs) == 0 && (after_theirs & mine & -mine) != 0;
    Count& count = counts[line.buffer];
    for (int granule = 0; granule < 2; ++granule) {
      if ((line.fresh_granules >> granule & 1) == 0) continue;
      count = {count.granules + 1, count.abutting + (abuts ? 1 : 0),
               count.words + std::popcount(mine & granule_words(granule))};
    }
  });
  for (const auto& [buffer, count] : counts) {
    constexpr double kNearlyAll = 0.9;
    if (count.abutting < kNearlyAll * count.granules) continue;
    BufferUse& use = uses[buffer];
    use.abuts = true;
    use.reads.bytes[0] += std::exchange(use.reads.bytes[1], 0);
    use.reads.left_to_others =
        use.reads.bytes[0] * (1 - count.words * sizeof(uint32_t) / (count.granules * kGranuleBytes));
  }
}

// Takes the buffers that the centre never got to write from a probe that ended. Its warps stand for all of a block's.
void add_late_stores(const BlockTrace& ended, double blocks, Footprint& uses) {
  const auto ran = std::ranges::count_if(ended.warps, [](const WarpTrace& warp) { return !warp.requests.empty(); });
  Footprint late;
  classify(ended, static_cast<double>(ended.warps.size()) / std::max(static_cast<double>(ran), 1.0), words_of(ended),
           {}, late);
  for (const auto& [buffer, seen] : late) {
    BufferUse& use = uses[buffer];
    if (use.writes.total() > 0 || seen.writes.total() == 0) continue;
    use.writes = seen.writes;
    use.extent = std::max(use.extent, std::min(blocks * seen.writes.total(), use.size));
  }
}

void widen(const BlockTrace& block, Footprint& uses) {
  BufferUse* use = nullptr;
  uint16_t buffer = 0;
  block.for_each_line([&](const MemoryRequest&, const LineRequest& line) {
    if (use == nullptr || buffer != line.buffer) use = &uses[buffer = line.buffer];
    use->widen(line.line, line.line);
  });
}

}  // namespace

Footprint find_footprint(const TrafficProbes& probes, const AddressSpace& memory, double blocks,
                         double resident_blocks) {
  Footprint uses;
  widen(*probes.centre, uses);
  for (auto& [buffer, use] : uses) use.block_span = use.touched_span();
  for (const BlockTrace* block : probes.all()) {
    if (block != probes.centre.get()) widen(*block, uses);
  }
  std::array<LineTable<LineWords>, 3> neighbours;
  for (size_t k = 0; k < neighbours.size(); ++k) {
    if (probes.neighbours[k]) neighbours[k] = words_of(*probes.neighbours[k]);
  }
  const LineTable<LineWords> own = words_of(*probes.centre);
  classify(*probes.centre, probes.centre_scale, own, neighbours, uses);
  if (probes.neighbours[0]) find_strips(*probes.centre, own, neighbours[0], uses);
  for (auto& [buffer, use] : uses) {
    const auto tensor = probes.centre->tensors.find(buffer);
    const bool mapped = tensor != probes.centre->tensors.end();
    if (mapped) use.widen(tensor->second.first, tensor->second.second);
    const bool reach_seen = mapped || probes.all().size() > 1 || resident_blocks <= 1;
    use.extent = reach_seen ? use.touched_span() : use.block_span * blocks;
    if (const auto starts = probes.starts.find(buffer); starts != probes.starts.end())
      use.order = TileOrder(starts->second, probes.blocks_a_start);
    if (buffer < memory.buffers.size() && memory.buffers[buffer].size)
      use.size = std::max<double>(static_cast<double>(*memory.buffers[buffer].size), kLineBytes);
    use.extent = std::min(use.extent, use.size);
    use.goes_on = (use.goes_on || probes.centre->cut_short) && !mapped && buffer < kTextureBuffer;
    // Local memory belongs to a warp's slot, so later blocks use the same addresses again.
    if (buffer == kLocalBuffer) use.extent = use.writes.total() * resident_blocks;
  }
  if (probes.centre->cut_short && !probes.ends.empty() && !probes.ends.back()->cut_short)
    add_late_stores(*probes.ends.back(), blocks, uses);
  return uses;
}

}  // namespace warpgauge
