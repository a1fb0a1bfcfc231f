// The public library, through its own header alone.
#include <warpgauge/warpgauge.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <climits>
#include <fstream>
#include <future>
#include <iostream>
#include <sstream>

using namespace warpgauge;
using Catch::Contains;

namespace {

const Gpu kH100 = Gpu::named("h100");

// The numbers of each row of a recording, from the column `first` on.
std::vector<std::vector<double>> rows_of(const std::string& name, int first) {
  std::ifstream file(WARPGAUGE_SOURCE_DIR "/tests/cases/h100/" + name);
  std::vector<std::vector<double>> rows;
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::istringstream fields(line);
    rows.emplace_back();
    int column = 0;
    for (std::string field; std::getline(fields, field, ',');) {
      if (column++ >= first) rows.back().push_back(std::stod(field));
    }
  }
  return rows;
}

std::string error_of(const char* error) { return error != nullptr ? error : "no error"; }

}  // namespace

TEST_CASE("Occupancy equals the driver's") {
  const auto rows = rows_of("driver_occupancy.csv", 0);
  REQUIRE(rows.size() > 3000);
  for (const auto& numbers : rows) {
    const std::vector<int> row(numbers.begin(), numbers.end());
    const KernelUsage kernel{
        .registers = row[1], .static_shared_bytes = row[2], .barriers = row[5], .carveout_percent = row[4]};
    const SmOccupancy found = occupancy(kH100, kernel, row[0], row[3]);
    REQUIRE(found.blocks_per_sm == row[6]);
    REQUIRE(static_cast<bool>(found) == (row[6] > 0));
  }
}

TEST_CASE("Occupancy names its limits, and why no block fits") {
  const SmOccupancy found = occupancy(Gpu::named("sm_86"), {.registers = 64}, 256);
  CHECK(found.warps_per_sm == 32);
  CHECK(found.percent == Approx(200.0 / 3));
  CHECK(found.limits == static_cast<unsigned>(Limit::registers));
  CHECK(occupancy(kH100, {}, 32).limited_by(Limit::blocks));
  CHECK(occupancy(kH100, {}, 1024).limited_by(Limit::warps));
  CHECK(occupancy(kH100, {}, 32, 100'000).limited_by(Limit::shared_memory));
  CHECK(occupancy(kH100, {.barriers = 16}, 32).limited_by(Limit::barriers));
  CHECK_THAT(error_of(occupancy(kH100, {.registers = 128}, 1024).error), Contains("registers"));
  CHECK_THAT(error_of(occupancy(kH100, {}, INT_MAX).error), Contains("more threads"));
  CHECK_THAT(error_of(occupancy(kH100, {.static_shared_bytes = INT_MAX}, 32, INT_MAX).error), Contains("shared"));
  CHECK_THAT(error_of(occupancy(kH100, {.registers = INT_MAX}, 32).error), Contains("registers"));
  CHECK_THAT(error_of(occupancy(kH100, {.max_block = 128}, 256).error), Contains("max_block"));
  CHECK_THAT(error_of(occupancy(kH100, {.max_dynamic_shared_bytes = 0}, 32, 1).error), Contains("cudaFuncAttribute"));
  CHECK_THAT(error_of(occupancy(kH100, {.registers = -1}, 32).error), Contains("negative"));
  CHECK_THAT(error_of(occupancy(kH100, {}, 0).error), Contains("empty"));
  CHECK_THAT(error_of(occupancy(Gpu(), {}, 32).error), Contains("no device"));
}

TEST_CASE("A GPU comes from a name, a file or the driver's properties") {
  CHECK(kH100.sm_count() == 132);
  CHECK_THAT(error_of(Gpu::named("h1000").error()), Contains("did you mean 'h100'"));
  CHECK_FALSE(Gpu::named(nullptr));
  CHECK_THAT(Gpu::from_file(WARPGAUGE_SOURCE_DIR "/data/devices/l4.json").name(), Contains("L4"));
  CHECK_THAT(error_of(Gpu::from_file("no such file").error()), Contains("No such file"));
  CHECK_THAT(error_of(Gpu::from_file(WARPGAUGE_SOURCE_DIR "/CMakeLists.txt").error()), Contains("not a device file"));
  const Gpu slice = Gpu::from_properties("NVIDIA H100 80GB HBM3 MIG 1g.10gb", 9, 0, 16);
  CHECK(slice.exact());
  CHECK(suggest_launch(slice, {}, 1, {.min_block = 1024}).resident_blocks == 32);
  const Gpu future = Gpu::from_properties("Next", 20, 0, 300);
  CHECK_FALSE(future.exact());
  CHECK(suggest_launch(future, {}, 1000));
  CHECK_FALSE(Gpu::from_properties("Kepler", 3, 5, 15));
}

TEST_CASE("A suggestion covers its items and can be launched") {
  const Gpu gpu = Gpu::named(GENERATE("t4", "rtx4090", "h100"));
  const int registers = GENERATE(16, 100, 255), per_thread = GENERATE(0, 12, 3000), max_block = GENERATE(0, 20, 200);
  for (const uint64_t items : {0ULL, 1ULL, 5000ULL, 1'000'003ULL, 1ULL << 34}) {
    for (const bool power_of_two : {false, true}) {
      const KernelUsage kernel{.registers = registers, .max_block = max_block};
      const SuggestedLaunch launch = suggest_launch(
          gpu, kernel, items,
          {.dynamic_shared_bytes = 64, .dynamic_shared_bytes_per_thread = per_thread, .power_of_two = power_of_two});
      REQUIRE(launch);
      REQUIRE(launch.grid == (items + launch.block - 1) / launch.block);
      REQUIRE(launch.grid <= INT_MAX);
      REQUIRE(launch.dynamic_shared_bytes == 64 + per_thread * launch.block);
      REQUIRE((!power_of_two || (launch.block & (launch.block - 1)) == 0));
      const SmOccupancy fit = occupancy(gpu, kernel, launch.block, launch.dynamic_shared_bytes);
      REQUIRE(fit);
      REQUIRE(launch.resident_blocks == static_cast<unsigned>(fit.blocks_per_sm * gpu.sm_count()));
    }
  }
}

TEST_CASE("Where there is no launch, it says why") {
  CHECK_THAT(error_of(suggest_launch(kH100, {}, UINT64_MAX).error), Contains("more blocks"));
  CHECK_THAT(error_of(suggest_launch(kH100, {}, 1, {.dynamic_shared_bytes = 1 << 20}).error), Contains("shared"));
  CHECK_THAT(error_of(suggest_launch(kH100, {}, 1, {.max_block = 64, .min_block = 65}).error), Contains("bounds"));
  CHECK_THAT(error_of(suggest_launch(kH100, {}, 1, {.max_block = -1}).error), Contains("negative"));
  CHECK(suggest_launch(Gpu::named("none"), {}, 1).block == 0);
}

TEST_CASE("Threads that share a GPU, or make their own, get the same answers") {
  const auto blocks = [](const Gpu& gpu) {
    std::vector<unsigned> chosen;
    for (uint64_t items = 1; items < 1 << 30; items += items / 16 + 1)
      chosen.push_back(suggest_launch(gpu, {.registers = 40}, items).block);
    return chosen;
  };
  std::array<std::future<std::vector<unsigned>>, 8> answers;
  for (size_t i = 0; i < answers.size(); ++i)
    answers[i] = std::async(std::launch::async, [&, i] { return blocks(i % 2 == 0 ? kH100 : Gpu::named("h100")); });
  for (auto& answer : answers) CHECK(answer.get() == blocks(kH100));
}

TEST_CASE("A block that may flush its shared memory is as large as the driver would make it") {
  CHECK(suggest_launch(kH100, {.registers = 12, .static_shared_bytes = 4096}, 1 << 22).block == 1024);
  CHECK(suggest_launch(kH100, {.registers = 12, .static_shared_bytes = 4096}, 1 << 13).block < 1024);
}

TEST_CASE("On a recorded H100, suggestions beat the driver's and a fixed 256", "[recording]") {
  constexpr int kFirstTime = 5;  // After the items, registers, shared memory, and the two picks.
  const auto all = rows_of("block_size_sweep.csv", 1);
  REQUIRE(all.size() == 27);
  // The kernels of block_sizes.cu, more_block_sizes.cu and third_block_sizes.cu. 256 threads suit most of the last.
  const auto [first, end, share_of_fixed] = GENERATE(table<int, int, double>({{0, 7, 0.5}, {7, 17, 0.5}, {17, 27, 1}}));
  const std::vector rows(all.begin() + first, all.begin() + end);
  double ours = 0, drivers = 0, fixed = 0;
  for (const auto& row : rows) {
    const double best = *std::min_element(row.begin() + kFirstTime, row.end());
    const auto loss = [&](double block) {
      return 100 * (row.at(kFirstTime + static_cast<int>(block) / 32 - 1) / best - 1) /
             static_cast<double>(rows.size());
    };
    const KernelUsage kernel{.registers = static_cast<int>(row[1]), .static_shared_bytes = static_cast<int>(row[2])};
    ours += loss(suggest_launch(kH100, kernel, static_cast<uint64_t>(row[0])).block);
    drivers += loss(row[3]);
    fixed += loss(256);
  }
  std::cout << rows.size() << " kernels are slower than with the best block by: suggest_launch " << ours
            << "%, the driver's " << drivers << "%, 256 threads " << fixed << "%\n";
  CHECK(ours < drivers / 2);
  CHECK(ours < fixed * share_of_fixed);
}
