// The way from one SM to memory: its L1 and texture unit, its port, and its share of L2 and DRAM. Each stage serves
// requests in order, so a request's whole journey is worked out when it is issued.
#pragma once

#include <array>
#include <queue>
#include <span>
#include <vector>

#include "model/timing/memory/l1_cache.h"
#include "model/timing/memory/request_cycles.h"
#include "model/timing/memory/traffic.h"
#include "model/timing/server.h"
#include "model/timing/totals.h"
#include "model/trace/line_table.h"

namespace warpgauge {

struct Journey {
  double accepted = 0;  ///< It has left its queue.
  double sent = 0;      ///< It has passed L1, and its source registers are free.
  double done = 0;
};

class MemoryPath {
 public:
  /// `sharers` is how many SMs' worth of the same traffic L2 and DRAM serve.
  MemoryPath(const Timing& timing, const Traffic& traffic, int l1_bytes, double sharers, SmTotals& totals);

  Journey request(double now, AccessMode mode, const MemoryRequest& request, std::span<const LineRequest> lines);
  /// For what passes through the shared memory pipeline without an address.
  Journey pass(double now, double cycles, double latency);

  /// A bulk copy. It is `sent` when its source in shared memory may be written again.
  Journey transfer(double now, AccessMode mode, const MemoryRequest& request, std::span<const LineRequest> lines);
  /// A product, or a load that waits for its data, will use the banks at `start`, which may be far ahead. It goes
  /// before all else.
  void reserve_banks(double start, double cycles);

  Seniority seniority = Seniority::oldest;  ///< Of the block that the requests now come from.

  /// When the last store and atomic has reached L2.
  double drained_at() const { return std::max(l2_.free_at, atomics_.free_at); }

 private:
  struct SeenLine {
    float fill = 0;  ///< `l2_fill_` when this SM last asked L2 for it.
    uint32_t granules = 0;
  };

  void charge_first_touch(double now, const MemoryRequest& request, const LineRequest& line);
  void read_dram(double now, double bytes, double scatter);
  double dram_delay(double now, uint64_t slice) const;
  Journey load(double now, double hit_cycles, bool skips_l1, const MemoryRequest& request,
               std::span<const LineRequest> lines);
  Journey copy(double now, const MemoryRequest& request, double arrival);
  Journey write(double now, double own_cycles, const MemoryRequest& request, std::span<const LineRequest> lines);
  double fetch(double now, const MemoryRequest& request, const LineRequest& line, uint32_t sectors);
  double write_line(double& sent, double atomic_cycles, const MemoryRequest& request, const LineRequest& line);
  void count_in_l2(double sectors, double from_dram, const BufferTraffic& traffic);
  void serve_reservations(double now);
  double dram_cycles(double bytes, double scatter) const;
  double use_dram(double now, double cycles);
  double use(Server& server, Resource resource, double now, double cycles, double credit);
  const BufferTraffic& traffic_of(uint16_t buffer);
  double random() { return scramble_fraction(++draws_); }

  const Timing& timing_;
  const Traffic& traffic_;
  double sharers_;
  SmTotals& totals_;
  L1Cache cache_;
  Server l1_, copy_tags_, texture_, port_in_, port_out_, l2_, dram_, atomics_, bulk_;
  Calendar late_passes_;
  std::priority_queue<std::pair<double, double>, std::vector<std::pair<double, double>>, std::greater<>> reservations_;
  std::vector<double> writes_done_;  ///< A ring, with a place for each line that may be on its way.
  size_t oldest_write_ = 0;
  uint64_t slice_lines_;
  double dram_load_ = 0;  ///< A moving average of the share of time that DRAM is busy.
  double dram_load_time_ = 0;
  double l2_fill_ = 0;  ///< Bytes that have entered L2, from all SMs.
  LineTable<SeenLine> seen_;
  uint16_t last_buffer_ = 0;
  const BufferTraffic* last_traffic_ = nullptr;
  uint64_t draws_ = 0;
};

}  // namespace warpgauge
