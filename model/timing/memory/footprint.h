// What the probed blocks show of each buffer: how much of it one block touches, which neighbours touch the same bytes,
// and how far the grid reaches in it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "model/timing/memory/tile_order.h"
#include "model/trace/coalescing.h"
#include "model/trace/launch_trace.h"

namespace warpgauge {

/// The bytes that one block touches in a buffer, by which of its neighbours in x, y and z (bits 0 to 2) touch them too.
struct Sharing {
  std::array<double, 8> bytes{};
  /// Of the bytes that no neighbour touches: the rest of granules that it uses only in part.
  double left_to_others = 0;

  double total() const { return bytes[0] + bytes[1] + bytes[2] + bytes[3] + bytes[4] + bytes[5] + bytes[6] + bytes[7]; }
  /// What is shared along a dimension is taken to be shared by that whole row, of which `part[dimension]` pays for it.
  double paid(const std::array<double, 3>& part) const {
    double sum = -left_to_others;
    for (size_t shared = 0; shared < bytes.size(); ++shared) {
      double share = bytes[shared];
      for (size_t dimension = 0; dimension < part.size(); ++dimension)
        share *= (shared >> dimension & 1) != 0 ? part[dimension] : 1;
      sum += share;
    }
    return sum;
  }
};

struct BufferUse {
  Sharing reads;
  Sharing writes;
  double partial_bytes = 0;  ///< Of its written granules that hold a sector which it writes only in part.
  double clean_bytes = 0;    ///< Sectors of its written granules that the block leaves alone.
  uint64_t first_line = UINT64_MAX;
  uint64_t last_line = 0;
  double extent = 0;       ///< In bytes.
  double block_span = 0;   ///< From the first to the last byte that one block touches.
  double size = INFINITY;  ///< Of the buffer, if it is known.
  /// The probes left out the end of a loop over it, so it reaches further than they show.
  bool goes_on = false;
  /// It reads a narrow strip, and its neighbour in x the strip beside that at about the same time.
  bool abuts = false;
  TileOrder order;

  void widen(uint64_t first, uint64_t last) {
    first_line = std::min(first_line, first), last_line = std::max(last_line, last);
  }
  double touched_span() const { return static_cast<double>(last_line - first_line + 1) * kLineBytes; }
  /// Each block keeps to a band, as in a stencil, so blocks that share data run at about the same time.
  bool banded() const { return 4 * block_span < extent; }
};

/// By buffer number. `resident_blocks` is how many the GPU holds at a time.
using Footprint = std::map<uint16_t, BufferUse>;
Footprint find_footprint(const TrafficProbes& probes, const AddressSpace& memory, double blocks,
                         double resident_blocks);

}  // namespace warpgauge
