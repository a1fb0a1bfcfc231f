#include "model/timing/memory/memory_path.h"

#include <cmath>

namespace warpgauge {
namespace {

int granule_count(uint32_t granules) { return static_cast<int>((granules & 1) + (granules >> 1 & 1)); }

bool has_partial_sector(uint32_t words) {
  for (; words != 0; words >>= 8) {
    if ((words & 0xff) != 0 && (words & 0xff) != 0xff) return true;
  }
  return false;
}

}  // namespace

MemoryPath::MemoryPath(const Timing& timing, const Traffic& traffic, int l1_bytes, double sharers, SmTotals& totals)
    : timing_(timing),
      traffic_(traffic),
      sharers_(sharers),
      totals_(totals),
      cache_(l1_bytes, static_cast<int>(timing.l1_ways)),
      writes_done_(static_cast<size_t>(timing.writes_in_flight)),
      slice_lines_(static_cast<uint64_t>(std::max(timing.l2_slice_bytes / kLineBytes, 1.0))) {}

const BufferTraffic& MemoryPath::traffic_of(uint16_t buffer) {
  static const BufferTraffic kUnshared;
  if (last_traffic_ == nullptr || buffer != last_buffer_) {
    const auto found = traffic_.buffers.find(last_buffer_ = buffer);
    last_traffic_ = found != traffic_.buffers.end() ? &found->second : &kUnshared;
  }
  return *last_traffic_;
}

double MemoryPath::use(Server& server, Resource resource, double now, double cycles, double credit) {
  totals_.busy_cycles(resource) += cycles;
  return server.share(now, cycles, credit);
}

void MemoryPath::reserve_banks(double start, double cycles) {
  totals_.busy_cycles(Resource::l1) += cycles;
  reservations_.emplace(start, cycles);
}

void MemoryPath::serve_reservations(double now) {
  for (; !reservations_.empty() && reservations_.top().first <= now; reservations_.pop())
    l1_.take(reservations_.top().first, reservations_.top().second);
}

Journey MemoryPath::pass(double now, double cycles, double latency) {
  serve_reservations(now);
  totals_.busy_cycles(Resource::l1) += cycles;
  const double start = l1_.take(now, cycles);
  return {start, l1_.free_at, l1_.free_at - 1 + latency};
}

Journey MemoryPath::request(double now, AccessMode mode, const MemoryRequest& request,
                            std::span<const LineRequest> lines) {
  const double cycles = request_cycles(request, mode, timing_);
  if (request.space == Space::shared)
    return pass(now, cycles, request.remote ? timing_.remote_shared_latency : timing_.shared_latency);
  serve_reservations(now);
  const bool reads = request.kind == AccessKind::load || request.kind == AccessKind::copy;
  return reads ? load(now, cycles, mode.skips_l1, request, lines) : write(now, cycles, request, lines);
}

// Every sharer moves as many bytes, and bytes over GB/s are nanoseconds. The bus turns round between reads and writes,
// so its rate falls in a line from that of one kind alone (mix 0) to that of a copy (mix 1, half of each). Scattered
// and streamed bytes take their times one after the other, so it is the reciprocals of their rates that are blended.
double MemoryPath::dram_cycles(double bytes, double scatter) const {
  const double mix = 2 * std::min(traffic_.write_share, 1 - traffic_.write_share);
  const double streaming = timing_.dram_read_gbps + mix * (timing_.dram_copy_gbps - timing_.dram_read_gbps);
  return bytes * sharers_ * timing_.sm_clock_mhz / 1000 *
         std::lerp(1 / streaming, 1 / timing_.dram_scattered_gbps, scatter);
}

// Returns when the transfer is through. The load is an average over about four latencies: it decays by
// window / (window + elapsed) and grows by cycles / window, so transfers that fill a share s of the time hold it near
// s.
double MemoryPath::use_dram(double now, double cycles) {
  const double window = 4 * timing_.dram_latency;
  if (now > dram_load_time_) dram_load_ *= window / (window + now - std::exchange(dram_load_time_, now));
  dram_load_ += cycles / window;
  return use(dram_, Resource::dram, now, cycles, timing_.dram_latency / 4);
}

// DRAM's work goes with the block's first touch of a granule, whichever warp of it gets there first.
void MemoryPath::charge_first_touch(double now, const MemoryRequest& request, const LineRequest& line) {
  const BufferTraffic& traffic = traffic_of(line.buffer);
  read_dram(now, traffic.read_from_dram * granule_count(line.fresh_granules) * kGranuleBytes,
            traffic.abuts ? 0 : request.scatter);
}

void MemoryPath::read_dram(double now, double bytes, double scatter) {
  if (bytes == 0) return;
  l2_fill_ += bytes * sharers_;
  totals_.dram_read_bytes += bytes;
  use_dram(now, dram_cycles(bytes, scatter));
}

// What a read that misses L2 takes longer than one that hits. The lines of one slice share their luck.
// - Queueing: a single server's mean wait goes as load / (1 - load), which is 1 at the half load at which the queue
//   latencies were measured, and waits are exponential about it. Near full load the simulated backlog takes over.
// - Refresh: a share of reads waits evenly between 0 and the longest wait. The measured latency holds the mean of that,
//   share * longest / 2, which is therefore taken out of the usual part.
double MemoryPath::dram_delay(double now, uint64_t slice) const {
  constexpr double kHeaviestLoad = 0.8;
  uint64_t draws = scramble(slice);
  const auto draw = [&] { return scramble_fraction(++draws); };
  const double load = std::min(dram_load_, kHeaviestLoad), mix = std::min(2 * traffic_.write_share, 1.0);
  const double queue = std::lerp(timing_.dram_queue_latency, timing_.dram_mixed_queue_latency, mix) * load / (1 - load);
  const double refresh = timing_.dram_refresh_wait * timing_.dram_latency;
  const double usual = timing_.dram_latency - timing_.l2_latency - timing_.dram_refresh_fraction * refresh / 2;
  const double queued = std::max(dram_.free_at - now, -std::log(1 - draw()) * queue);
  return usual + queued + (draw() < timing_.dram_refresh_fraction ? refresh * draw() : 0);
}

// As Nsight Compute counts. A sector from DRAM misses in the partition that it belongs to, and in that of its reader if
// that is another. Where many blocks read it, each partition asks for it once.
void MemoryPath::count_in_l2(double sectors, double from_dram, const BufferTraffic& traffic) {
  const double far = 1 - 1 / timing_.l2_partitions, shared = std::clamp(2 - 2 * traffic.read_from_dram, 0.0, 1.0);
  const double crossing = sectors * from_dram * far * (1 + shared);
  totals_.l2_sectors += sectors * traffic.unmerged + crossing;
  totals_.l2_misses += sectors * from_dram + crossing;
}

// Returns when the sectors reach the SM. L2 serves each sharer's like request too, and is held by the bytes or by the
// one look-up, whichever takes longer. Each slice has its own distance, evenly spread about the mean latency.
double MemoryPath::fetch(double now, const MemoryRequest& request, const LineRequest& line, uint32_t sectors) {
  const double bytes = sector_count(sectors) * kSectorBytes;
  const BufferTraffic& traffic = traffic_of(line.buffer);
  const double l2_cycles =
      sharers_ * std::max(traffic.unmerged * bytes / timing_.l2_read_bytes, 1 / timing_.l2_scattered_reads);
  double served = use(l2_, Resource::l2, now, l2_cycles, timing_.l2_latency / 2);
  served = std::max(served, use(port_in_, Resource::port_in, now,
                                std::max<int>(request.receivers, 1) * bytes / timing_.sm_read_bytes, 0));

  // What this SM has had before is still in L2, unless the GPU has since filled it with other data: the chance of a
  // miss rises in a line from 0 at half of L2's capacity to 1 at one and a half times.
  SeenLine& seen = seen_[line.line];
  const uint32_t granules = granules_of(sectors);
  double counted = traffic.read_from_dram, miss = traffic.waits[static_cast<size_t>(seniority)];
  if ((granules & ~seen.granules) == 0 && line.fresh_granules == 0) {
    const double lost = std::clamp((l2_fill_ - seen.fill) / traffic_.l2_capacity_bytes - 0.5, 0.0, 1.0);
    // Blocks that share the line share the fetch, as they did the first time.
    miss = counted = lost * (line.buffer == kLocalBuffer || traffic.written_to_dram > 0 ? 1 : std::min(counted, 1.0));
    read_dram(now, miss * granule_count(granules) * kGranuleBytes, request.scatter);
  }
  seen = {static_cast<float>(l2_fill_), seen.granules | granules};
  count_in_l2(bytes / kSectorBytes, counted, traffic);
  const uint64_t slice = line.line / slice_lines_;
  if (miss > 0 && random() < miss) served = std::max(served, now + dram_delay(now, slice));
  return served + timing_.l2_latency * (1 + timing_.l2_latency_spread * (2 * scramble_fraction(slice) - 1));
}

Journey MemoryPath::load(double now, double hit_cycles, bool skips_l1, const MemoryRequest& request,
                         std::span<const LineRequest> lines) {
  const bool is_texture = request.space == Space::texture;
  Server& unit = is_texture ? texture_ : l1_;
  const double start = std::max(now, unit.free_at);
  // A load of one sector, such as a value that all lanes share, mostly finds the line that was just in use.
  if (!is_texture && !lines.empty() && (lines.size() > 1 || sector_count(lines[0].sectors) > 1))
    hit_cycles = std::max(hit_cycles, timing_.l1_sweep_interval);
  double arrival = 0;
  int misses = 0, fills = 0;
  for (const LineRequest& line : lines) {
    L1Cache::Line uncached;
    L1Cache::Line& cached = skips_l1 ? uncached : cache_.touch(line.line);
    const uint32_t absent = line.sectors & ~cached.sectors;
    totals_.l1_sectors += sector_count(line.sectors);
    totals_.l1_hits += sector_count(line.sectors & cached.sectors);
    if (line.fresh_granules != 0) charge_first_touch(start, request, line);
    if (absent != 0) {
      fills += sector_count(absent);
      cached.ready = std::max(cached.ready, fetch(start + misses++, request, line, absent));
      cached.sectors |= absent;
    }
    arrival = std::max(arrival, cached.ready);
  }
  if (request.kind == AccessKind::copy) return copy(now, request, arrival);
  // L1 sends one miss a cycle, and arriving sectors take their turn at the banks too.
  const bool through_banks = !is_texture && !skips_l1;
  const double filling = through_banks ? timing_.l1_fill_interval * fills / kSectorsPerLine : 0;
  const double there = arrival - timing_.l1_latency;
  // A load of many passes whose data is on its way takes only the tags now, and the banks when the data is there.
  if (constexpr double kManyPasses = 3; through_banks && hit_cycles >= kManyPasses && there > start + hit_cycles) {
    const double tags = std::max({1.0, 1.0 * misses, static_cast<double>(lines.size()) / timing_.l1_tags}) + filling;
    totals_.busy_cycles(Resource::l1) += tags;
    l1_.take(now, tags);
    reserve_banks(there, std::max(hit_cycles - tags, 0.0));
    return {start, l1_.free_at, late_passes_.book(there, hit_cycles) - 1 + timing_.l1_latency};
  }
  const double cycles = std::max<double>(hit_cycles, misses) + filling;
  totals_.busy_cycles(is_texture ? Resource::texture : Resource::l1) += cycles;
  unit.take(now, cycles);
  const double latency = is_texture ? timing_.texture_latency : timing_.l1_latency;
  // The measured latencies of L2 and DRAM hold that of L1, and each holds the first cycle of service.
  return {start, unit.free_at, std::max(unit.free_at - 1, there + hit_cycles - 1) + latency};
}

// An asynchronous copy looks up its lines while others use the banks, and takes those only to store its bytes.
Journey MemoryPath::copy(double now, const MemoryRequest& request, double arrival) {
  const double passes = std::max(timing_.bank_interval * request.bytes / 4, 1.0);
  const double start = std::max(copy_tags_.take(now, std::max<int>(request.lines, 1)), l1_.take(now, passes));
  totals_.busy_cycles(Resource::l1) += passes;
  const double sent = std::max(l1_.free_at, copy_tags_.free_at);
  return {start, sent, std::max(sent + timing_.l1_latency, arrival + passes) - 1};
}

// Returns when L2 and DRAM have served the line. It is `sent` no sooner than there is room for it on the way.
double MemoryPath::write_line(double& sent, double atomic_cycles, const MemoryRequest& request,
                              const LineRequest& line) {
  const bool is_atomic = request.kind == AccessKind::atomic;
  const int sectors = sector_count(line.sectors);
  // A packet has room for two sectors at least, and one more for the byte masks of sectors written in part.
  const double port_cycles =
      (has_partial_sector(line.words) ? sectors + 1 : std::max(sectors, 2)) * kSectorBytes / timing_.sm_write_bytes;
  double& oldest = writes_done_[oldest_write_];
  if (++oldest_write_ == writes_done_.size()) oldest_write_ = 0;
  sent = std::max(sent, oldest);
  double served = use(port_out_, Resource::port_out, sent, port_cycles, 0);
  // Slices work side by side, so atomics take as long as the part of them that falls on the busiest.
  const double l2_cycles =
      is_atomic ? atomic_cycles / request.lines * traffic_.hottest_slice
                : std::max(sectors * kSectorBytes / timing_.l2_write_bytes, 1 / timing_.l2_scattered_writes);
  served = std::max(served, use(is_atomic ? atomics_ : l2_, is_atomic ? Resource::atomics : Resource::l2, sent,
                                sharers_ * l2_cycles, timing_.l2_latency / 2));
  // They also keep the slices from serving reads and writes.
  if (is_atomic)
    served = std::max(
        served, use(l2_, Resource::l2, sent, sharers_ * sectors / timing_.atomic_sectors, timing_.l2_latency / 2));

  const BufferTraffic& traffic = traffic_of(line.buffer);
  const double fresh_bytes = granule_count(line.fresh_granules) * kGranuleBytes;
  const double read_bytes = fresh_bytes * (is_atomic ? traffic.read_from_dram : traffic.filled_from_dram);
  const double dram_bytes = fresh_bytes * traffic.written_to_dram + read_bytes;
  if (dram_bytes > 0)
    served = std::max(served, use_dram(sent, dram_cycles(dram_bytes, read_bytes > 0 ? request.scatter : 0)));
  l2_fill_ += fresh_bytes * traffic.written_to_dram * sharers_;
  SeenLine& seen = seen_[line.line];
  seen = {static_cast<float>(l2_fill_), seen.granules | granules_of(line.sectors)};
  totals_.dram_read_bytes += read_bytes;
  // A write counts as a hit, and again in the partition that the line belongs to if that is not the writer's.
  totals_.l2_sectors += sectors * (2 - 1 / timing_.l2_partitions);
  return oldest = served;
}

// Stores and atomics go through to L2. Nothing waits for them until too many are on their way.
Journey MemoryPath::write(double now, double own_cycles, const MemoryRequest& request,
                          std::span<const LineRequest> lines) {
  const bool is_atomic = request.kind == AccessKind::atomic;
  const double start = std::max(now, l1_.free_at);
  double sent = start, done = start;
  for (const LineRequest& line : lines) {
    done = std::max(done, write_line(sent, own_cycles, request, line));
    totals_.l1_sectors += sector_count(line.sectors);
    if (is_atomic) continue;
    L1Cache::Line& cached = cache_.touch(line.line);
    totals_.l1_hits += sector_count(line.sectors & cached.sectors);
    cached.sectors |= line.sectors;
  }
  const double cycles = std::max<double>(is_atomic ? 1 : own_cycles, static_cast<double>(lines.size()));
  totals_.busy_cycles(Resource::l1) += cycles;
  l1_.free_at = std::max(start + cycles, sent);
  return {start, l1_.free_at, done + (is_atomic ? timing_.atomic_latency : timing_.l2_latency)};
}

// The copy engine takes one copy after another, and asks for a row of a line at a time, past L1's tags and banks.
Journey MemoryPath::transfer(double now, AccessMode mode, const MemoryRequest& request,
                             std::span<const LineRequest> lines) {
  const bool loads = request.kind == AccessKind::copy;
  const double atomic_cycles = request.kind == AccessKind::atomic ? request_cycles(request, mode, timing_) : 0;
  const double start = std::max(now, bulk_.free_at);
  double done = start + timing_.l2_latency;
  for (const LineRequest& line : lines) {
    const double cycles =
        std::max(timing_.bulk_row_interval, sector_count(line.sectors) * kSectorBytes / timing_.bulk_bytes);
    totals_.busy_cycles(Resource::bulk) += cycles;
    double asked = bulk_.take(now, cycles);
    if (loads && line.fresh_granules != 0) charge_first_touch(asked, request, line);
    done = std::max(
        done, loads ? fetch(asked, request, line, line.sectors) : write_line(asked, atomic_cycles, request, line));
    bulk_.free_at = std::max(bulk_.free_at, asked);
  }
  if (loads) return {start, now, done + timing_.bulk_latency};
  return {start, std::max(bulk_.free_at, port_out_.free_at) + timing_.bulk_store_latency, done};
}

}  // namespace warpgauge
