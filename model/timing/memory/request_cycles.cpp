#include "model/timing/memory/request_cycles.h"

#include <algorithm>

#include "model/trace/coalescing.h"

namespace warpgauge {
namespace {

// Each pass through the banks takes one interval, but an SM with 16 load and store units needs two cycles to take in
// even the least request. A store also brings its data in a word a lane each pass. The lanes of an atomic that share an
// address take turns, of which the first is in the pass.
double shared_cycles(const MemoryRequest& request, AccessMode mode, const Timing& timing) {
  const double passes = request.remote ? timing.remote_shared_interval * request.wavefronts
                                       : std::max(timing.shared_interval, timing.bank_interval * request.wavefronts);
  if (request.kind == AccessKind::store) return std::max(passes, timing.bank_interval * request.bytes / 4);
  if (request.kind != AccessKind::atomic || mode.counts_lanes) return passes;
  return passes + (mode.tries_store ? passes : timing.shared_atomic_interval * (request.turns - 1));
}

// The slower of the samplers, which make two passes to interpolate in three dimensions, and the cache, which gives a
// line a cycle and reads the next row too when it interpolates between rows.
double texture_cycles(const MemoryRequest& request, AccessMode mode, const Timing& timing) {
  const double samplers =
      timing.texture_interval / (mode.unfiltered ? 2 : 1) * (request.filtered_dimensions == 3 ? 2 : 1);
  return std::max(samplers, request.lines * (request.filtered_dimensions > 1 ? timing.texture_row_interval : 1));
}

// A slice updates one sector an interval, all of its words at once, and takes longer the more doubles it adds. Lanes on
// one word take turns, and each turn waits for the result of the one before.
double atomic_cycles(const MemoryRequest& request, AccessMode mode, const Timing& timing) {
  const double doubles = mode.double_atomic ? std::clamp(1.0 * kWarpSize / request.updates, 1.0, 4.0) : 1;
  const double pass = std::lerp(timing.atomic_sector_interval, timing.atomic_double_interval, (doubles - 1) / 3);
  const double turn = mode.real_atomic ? timing.atomic_float_interval : timing.atomic_address_interval;
  return std::max(pass * request.updates, turn * request.turns);
}

// The slowest of three stages: the way back to the registers, which carries a word a lane each interval even if all
// lanes read one address; the banks, which are those of shared memory; and the tags. A request that spans more lines
// than it has words also loses a little at each boundary.
double l1_cycles(const MemoryRequest& request, const Timing& timing) {
  const double words = std::max(request.bytes / 4, 1), way_back = words * timing.bank_interval;
  if (request.lines <= 1) return std::max(timing.l1_interval, way_back);
  const double crossing =
      std::clamp(timing.l1_crossing_interval * (request.lines - words), 0.0, timing.l1_most_crossing);
  const double banks = timing.l1_line_interval * request.wavefronts;
  return std::max(timing.l1_interval, crossing + std::max({way_back, banks, request.lines / timing.l1_tags}));
}

}  // namespace

AccessMode AccessMode::of(const Instruction& instruction) {
  return {.skips_l1 = instruction.has("BYPASS") ||
                      (instruction.has("STRONG") && !instruction.has("CTA") && !instruction.has("SM")),
          .real_atomic =
              instruction.has("F32") || instruction.has("F64") || instruction.has("F16x2") || instruction.has("BF16x2"),
          .double_atomic = instruction.has("F64"),
          .counts_lanes = instruction.has("POPC"),
          .tries_store = instruction.has("CAST"),
          .unfiltered = instruction.opcode == "TLD"};
}

float request_cycles(const MemoryRequest& request, AccessMode mode, const Timing& timing) {
  return static_cast<float>(request.space == Space::shared       ? shared_cycles(request, mode, timing)
                            : request.space == Space::texture    ? texture_cycles(request, mode, timing)
                            : request.kind == AccessKind::atomic ? atomic_cycles(request, mode, timing)
                                                                 : l1_cycles(request, timing));
}

}  // namespace warpgauge
