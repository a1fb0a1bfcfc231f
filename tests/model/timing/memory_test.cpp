// The memory system alone, on requests written by hand.
#include <catch2/catch.hpp>

#include "model/timing/memory/memory_path.h"
#include "tests/model/timing/by_hand.h"

namespace warpgauge::test {
namespace {

using enum AccessKind;

double cycles_of(const Access& access, AccessMode mode = {}) {
  const WarpTrace warp = block_of({access}).warps[0];
  return request_cycles(warp.requests[0], mode, round_device().timing);
}

TEST_CASE("Shared memory takes a cycle for each pass through the banks", "[memory]") {
  CHECK(cycles_of(strided(Space::shared, load, 0, 4)) == 1);
  CHECK(cycles_of(strided(Space::shared, load, 0, 0)) == 1);
  CHECK(cycles_of(strided(Space::shared, load, 0, 8)) == 2);
  CHECK(cycles_of(strided(Space::shared, load, 0, 128)) == 32);
  CHECK(cycles_of(strided(Space::shared, load, 0, 132)) == 1);
  CHECK(cycles_of(strided(Space::shared, atomic, 0, 0)) == 32);
  CHECK(cycles_of(strided(Space::shared, atomic, 0, 0), {.counts_lanes = true}) == 1);
}

TEST_CASE("L1 is held by its words, its banks or its tags", "[memory]") {
  CHECK(cycles_of(strided(Space::global, load, 0, 4)) == 1);
  CHECK(cycles_of(strided(Space::global, load, 0, 16, 16)) == 4);
  CHECK(cycles_of(strided(Space::global, load, 0, 128)) == 32 + 0.5);        // One bank, and the most for crossing.
  CHECK(cycles_of(strided(Space::global, load, 0, 132)) == 32.0 / 4 + 0.5);  // All banks, and four tags a cycle.
}

TEST_CASE("An atomic takes a pass through a sector for each lane on one word", "[memory]") {
  const Timing timing = round_device().timing;
  CHECK(cycles_of(strided(Space::global, atomic, 0, 4)) == Approx(4 * timing.atomic_sector_interval));
  CHECK(cycles_of(strided(Space::global, atomic, 0, 8, 8), {.real_atomic = true, .double_atomic = true}) ==
        Approx(8 * timing.atomic_double_interval));
  CHECK(cycles_of(strided(Space::global, atomic, 0, 64, 8), {.real_atomic = true, .double_atomic = true}) ==
        Approx(32 * timing.atomic_sector_interval));
  CHECK(cycles_of(strided(Space::global, atomic, 0, 0), {.real_atomic = true}) ==
        Approx(32 * timing.atomic_float_interval));
}

struct Path {
  explicit Path(double sharers = 1) : path(device.timing, traffic, 1 << 16, sharers, totals) {}

  /// When each request is done, if all are made `gap` cycles apart.
  std::vector<double> run(const std::vector<Access>& accesses, double gap) {
    const WarpTrace warp = block_of(accesses).warps[0];
    std::vector<double> waits;
    size_t line = 0;
    for (const MemoryRequest& request : warp.requests) {
      const double now = 1000 + gap * static_cast<double>(waits.size());
      waits.push_back(path.request(now, {}, request, std::span(warp.lines).subspan(line, request.lines)).done - now);
      line += request.lines;
    }
    return waits;
  }

  Device device = round_device();
  Traffic traffic{.l2_capacity_bytes = 1 << 20};
  SmTotals totals;
  MemoryPath path;
};

TEST_CASE("A load waits for DRAM, for L2 or for L1", "[memory]") {
  const Access line = strided(Space::global, load, 4096, 4);
  Path cold, warm;
  const auto waits = cold.run({line, line}, 1000);
  CHECK(waits[0] == Approx(600).margin(2));
  CHECK(waits[1] == 30);
  CHECK(cold.totals.dram_read_bytes == 128);
  CHECK(cold.totals.l1_hits == 4);
  warm.traffic.buffers[0] = {0, {0, 0, 0}};
  CHECK(warm.run({line}, 0)[0] == Approx(200).margin(2));
  CHECK(warm.totals.dram_read_bytes == 0);
}

TEST_CASE("Loads of many passes use the banks only when their data is there", "[memory]") {
  // Sixteen loads of one set of 32 lines, at 32 passes each: none of the 512 passes hides behind the wait for DRAM.
  const std::vector loads(16, strided(Space::global, load, 4096, 128));
  const auto waits = Path().run(loads, 0);
  CHECK(waits.back() - waits.front() == Approx(15 * 32).margin(64));
}

TEST_CASE("An asynchronous copy takes the banks for its bytes, however many lines it spans", "[memory]") {
  Path path;
  path.run({strided(Space::global, copy, 4096, 256, 16)}, 0);
  CHECK(path.totals.busy_cycles(Resource::l1) == 4);
}

TEST_CASE("A calendar serves a later request first, where there is room", "[memory]") {
  Calendar calendar;
  CHECK(calendar.book(640, 100) == 740);
  CHECK(calendar.book(0, 10) == 10);
  CHECK(calendar.book(640, 10) == 750);
}

TEST_CASE("A lone sector costs DRAM a granule", "[memory]") {
  Path path;
  path.run({strided(Space::global, load, 4096, 0)}, 0);
  CHECK(path.totals.dram_read_bytes == 64);
}

TEST_CASE("A stream gets its share of DRAM's bandwidth", "[memory]") {
  std::vector<Access> stream(1000);
  for (size_t k = 0; k < stream.size(); ++k) stream[k] = strided(Space::global, load, 128 * k, 4);
  // 100 SMs each read 128,000 bytes at 1000 bytes a cycle. The last waits for all of them, and then for its own trip.
  Path path(100);
  CHECK(path.run(stream, 0).back() == Approx(12'800 + 600).epsilon(0.02));
  CHECK(path.totals.busy_cycles(Resource::dram) == Approx(12'800));
}

// Of a grid of 100 by 100, block (x, y) reads line x of one buffer, and a line of its own of another.
Traffic traffic_of_columns(const CacheState& caches, int l2_bytes) {
  constexpr uint64_t kOwn = 1 << 30;
  LaunchTrace trace{.shape = {{100, 100}, {32}}, .memory = {{{0}, {kOwn}}}};
  const auto block = [&](uint64_t x, uint64_t y) {
    return std::make_shared<BlockTrace>(block_of(
        {strided(Space::global, load, 128 * x, 4), strided(Space::global, load, kOwn + 128 * (100 * y + x), 4)},
        trace.memory));
  };
  trace.probes = {block(50, 50), {block(49, 50), block(50, 49)}, {block(0, 0), block(99, 99)}};
  Device device = round_device();
  device.limits.l2_bytes = l2_bytes;
  return estimate_traffic(trace, {std::vector<AccessMode>(1), 10, caches}, device);
}

TEST_CASE("What a column of blocks shares is fetched once, if L2 keeps it", "[memory]") {
  const Traffic roomy = traffic_of_columns({}, 1 << 24);
  CHECK(roomy.buffers.at(0).read_from_dram == Approx(1.0 / 100));
  CHECK(roomy.buffers.at(1).read_from_dram == Approx(1));
  // A row of blocks reads 25,600 bytes, over twice what this L2 holds.
  CHECK(traffic_of_columns({}, 200).buffers.at(0).read_from_dram > 0.2);
  CHECK(traffic_of_columns({.warm = true}, 1 << 24).buffers.at(1).read_from_dram == 0);
}

// Of a grid of 100 by 100, each block reads `own` lines, and those of the block above too. It writes one line.
Traffic traffic_of_rows(uint64_t own) {
  constexpr uint64_t kOut = 1 << 30;
  LaunchTrace trace{.shape = {{100, 100}, {32}}, .memory = {{{0}, {kOut}}}};
  const auto block = [&](uint64_t x, uint64_t y) {
    std::vector accesses{strided(Space::global, AccessKind::store, kOut + 128 * (100 * y + x), 4)};
    accesses[0].pc = 1;
    for (uint64_t row = own * y; row < own * (y + 2); ++row)
      accesses.push_back(strided(Space::global, load, 128 * (100 * row + x), 4));
    return std::make_shared<BlockTrace>(block_of(accesses, trace.memory));
  };
  trace.probes = {block(50, 50), {block(49, 50), block(50, 49)}, {block(0, 0), block(99, 99)}};
  Device device = round_device();
  device.limits.l2_bytes = 1'280'000;
  device.timing.l2_shared_fraction = device.timing.l2_dirty_fraction = 1;
  return estimate_traffic(trace, {std::vector<AccessMode>(1), 10, {}}, device);
}

TEST_CASE("A block does not wait for the halo that the one above has fetched", "[memory]") {
  CHECK(traffic_of_rows(1).buffers.at(0).waits[static_cast<size_t>(Seniority::later)] == Approx(0.5).epsilon(0.02));
}

TEST_CASE("Reads push dirty lines out of L2", "[memory]") {
  // The output would just fit. But it is a quarter of what goes through L2, so a quarter of it stays.
  CHECK(traffic_of_rows(3).dram_write_bytes == Approx(0.75 * 1'280'000).epsilon(0.02));
}

}  // namespace
}  // namespace warpgauge::test
