#include "runtime/measure/recorder.h"

#include <catch2/catch.hpp>
#include <cstring>

#include "runtime/measure/loaded_cubins.h"
#include "session/measured/measured_launches.h"

using namespace warpgauge;
using namespace warpgauge::measure;

namespace {

// Behaves as CUPTI does on an H100: one reading for each launch that ran while it was started. A reading holds the
// launch's grid, so that one given to the wrong launch shows.
struct ScriptedCounters : Counters {
  size_t capacity() const override { return 64; }
  std::optional<measure::Refusal> start(Context /*context*/) override {
    ++starts;
    running = !refusal;
    return refusal;
  }
  Result<std::vector<Reading>> stop() override {
    running = false;
    most_readings = std::max(most_readings, readings.size());
    return std::exchange(readings, {});
  }
  void release() override { ++releases; }

  std::optional<measure::Refusal> refusal;
  std::vector<Reading> readings;
  bool running = false;
  int starts = 0;
  int releases = 0;
  size_t most_readings = 0;
};

// A kernel takes as many microseconds as it has blocks.
struct ScriptedTracer : Tracer {
  Status start() override {
    running = true;
    return {};
  }
  void stop(Context /*context*/) override { running = false; }
  Trace take(bool /*last*/) override { return std::exchange(trace, {}); }

  void run(std::string_view symbol, uint32_t grid, uint32_t correlation) {
    if (running) trace.work.push_back({{1, 1 + 1000 * grid}, correlation, {std::string(symbol)}, {{grid}, {32}}});
  }

  Trace trace;
  bool running = false;
};

struct Program {
  explicit Program(Selection selection = {})
      : recorder(
            {&counters, tracer, [this] { return quiet; }, [this](const auto& kernel) { return writer.add(kernel); }},
            writer, std::move(selection)) {
    writer.add(launch_log::GpuRecord{"GPU"});
  }

  launch_log::LaunchRecord describe(std::string_view symbol, uint32_t grid) {
    return {writer.add(launch_log::KernelRecord{std::string(symbol)}), {{grid}, {32}}, arguments};
  }

  void launch(std::string_view symbol, uint32_t grid, bool succeeds = true,
              const std::function<void()>& meanwhile = {}) {
    const auto ticket = recorder.before_launch(
        {&counters, std::hash<std::string_view>{}(symbol), symbol, {{grid}, {32}}, ++correlation});
    CHECK(ticket.exclusive == counters.running);
    CHECK_FALSE((counters.running && tracer.running));
    if (succeeds && counters.running) counters.readings.push_back({{"grid", grid}});
    if (succeeds) tracer.run(symbol, grid, correlation);
    if (meanwhile) meanwhile();
    recorder.after_launch(ticket, succeeds, [&] { return arguments; }, [&] { return describe(symbol, grid); });
  }

  ProcessLog log() const {
    ProcessLog read = read_process_logs(folder.path()).value().at(0);
    for (const auto& reading : read.records.readings) {
      CHECK(reading.metrics.at("grid") == read.records.launches[reading.launch].shape.grid.x);
    }
    return read;
  }

  /// For each launch record, how many of its launches were traced.
  std::vector<uint64_t> traced() const {
    const ProcessLog read = log();
    std::vector<uint64_t> counts;
    for (const MeasuredLaunch& launch : merge_logs({&read, 1}).launches) {
      if (launch.traced) CHECK(launch.traced->mean == launch.record().shape.grid.x);
      counts.push_back(launch.traced ? launch.traced->timed : 0);
    }
    return counts;
  }

  TemporaryFolder folder = TemporaryFolder::create().value();
  guest::LogWriter writer{folder.path().string()};
  ScriptedCounters counters;
  ScriptedTracer tracer;
  bool quiet = true;
  std::vector<Bytes> arguments;
  uint32_t correlation = 0;
  Recorder recorder;
};

using Counts = std::vector<uint64_t>;

}  // namespace

TEST_CASE("the first launches of each shape are measured, and the last of them counts the rest") {
  Program program;
  for (int i = 0; i < 1000; ++i) program.launch("step", 1);
  CHECK_FALSE(program.counters.running);
  program.launch("step", 2);
  program.recorder.finish();
  const ProcessLog log = program.log();
  CHECK(log.counts == Counts{1, 1, 998, 1});
  CHECK(log.records.readings.size() == 4);
  CHECK(program.traced() == Counts{0, 0, 981, 0});
  CHECK(program.counters.starts == 2);
  CHECK(program.counters.releases == 1);
}

TEST_CASE("launches of one shape are told apart by their arguments, but not by where their data lies") {
  Program program({.launches = 1});
  const auto launch_with = [&](std::initializer_list<uint64_t> values) {
    program.arguments.clear();
    for (const uint64_t value : values) std::memcpy(program.arguments.emplace_back(8).data(), &value, 8);
    program.launch("product", 1);
  };
  constexpr uint64_t kAddress = 0x7f0000000000;
  SECTION("sizes") {
    for (uint64_t i = 0; i < 90; ++i) launch_with({kAddress + 512 * i, i % 3 == 0 ? 1024U : 4096U});
    CHECK(program.log().counts == Counts{30, 60});
    CHECK(program.log().records.readings.size() == 2);
  }
  SECTION("runs that meet them in another order") {
    const auto log_of = [](std::initializer_list<uint8_t> sizes) {
      Program run({.launches = 1});
      for (const uint8_t size : sizes) run.arguments = {{size}}, run.launch("product", 1);
      run.recorder.finish();
      return run.log();
    };
    std::array logs{log_of({1, 2}), log_of({2, 1})};
    logs[1].records.processes.emplace_back().mode = launch_log::mode::kBranches;
    for (auto& [launch, metrics] : logs[1].records.readings)
      metrics["size"] = logs[1].records.launches[launch].arguments[0][0];
    const MeasuredLaunches merged = merge_logs(logs);
    REQUIRE(merged.launches.size() == 2);
    for (const MeasuredLaunch& launch : merged.launches)
      CHECK(launch.reading->at("size") == launch.record().arguments[0][0]);
  }
  SECTION("past the limit, a launch counts with the one that it is most like") {
    for (uint64_t seed = 0; seed < 90; ++seed) launch_with({seed, seed % 3 == 0 ? 1024U : 4096U});
    const Counts counts = program.log().counts;
    REQUIRE(counts.size() == 16);
    CHECK(counts[0] + counts[3] + counts[6] + counts[9] + counts[12] + counts[15] == 30);
  }
}

TEST_CASE("short gaps are measured through, and the counters are read before they are full") {
  Program program({.launches = 1});
  for (uint32_t grid = 1; grid <= 100; ++grid) {
    program.launch("new", grid);
    program.launch("old", 7);
  }
  program.recorder.after_wait();
  CHECK(program.log().records.readings.size() == 101);
  CHECK(program.counters.most_readings == program.counters.capacity());
  CHECK(program.counters.starts == 4);
}

TEST_CASE("a refused launch does not shift the readings") {
  Program program;
  program.launch("step", 1);
  program.launch("step", 2, false);
  program.launch("step", 3);
  program.recorder.after_wait();
  const ProcessLog log = program.log();
  CHECK(log.records.launches.size() == 2);
  CHECK(log.records.readings.size() == 2);
}

TEST_CASE("readings that do not match the launches in number are dropped, with a note") {
  Program program;
  program.launch("step", 1);
  program.counters.readings.push_back({{"grid", 99}});
  program.recorder.after_wait();
  const ProcessLog log = program.log();
  CHECK(log.records.readings.empty());
  CHECK(log.records.notes.at(0).id == "readings-lost");
}

TEST_CASE("kernels that communicate, and launches beside them or beside a capture, are traced") {
  const std::string name =
      GENERATE("ncclDevKernel_AllReduce", "_ZN4vllm26cross_device_reduce_1stageEv", "my_halo_swap");
  Program program({.launches = 1, .concurrent = {"halo"}});
  program.launch("step", 1);
  program.launch(name, 2);
  program.quiet = false;
  program.launch("step", 3);
  program.quiet = true;
  program.recorder.capture_begins();
  program.launch("step", 4);
  program.recorder.capture_ends();
  CHECK(program.counters.starts == 1);
  program.launch("step", 4);
  program.recorder.finish();
  CHECK(program.traced() == Counts{0, 1, 1, 1, 0});
  CHECK(program.log().records.readings.size() == 2);
}

TEST_CASE("a graph's kernels are counted as they run, those that it did not announce too") {
  Program program({.kernel = "step"});
  program.launch("step", 1);
  std::vector<GraphKernel> graph{{"step", program.describe("step", 2), 2}};
  for (int i = 0; i < 5; ++i) {
    program.recorder.before_graph_launch(graph);
    CHECK_FALSE(program.counters.running);
    for (const uint32_t grid : {2, 2, 3}) program.tracer.run("step", grid, 99);
    program.tracer.run("other", 4, 99);
  }
  program.recorder.finish();
  CHECK(program.log().counts == Counts{1, 10, 5});
  CHECK(program.traced() == Counts{0, 10, 5});
}

TEST_CASE("a kernel that ends before its launch returns is counted once") {
  Program program;
  program.launch("ncclKernel", 1, true, [&] { program.recorder.tick(); });
  program.recorder.finish();
  CHECK(program.log().counts == Counts{1});
  CHECK(program.traced() == Counts{1});
}

TEST_CASE("a program that never waits has its readings saved, and idle counters are let go") {
  Program program;
  program.launch("step", 1);
  for (int tick = 0; tick < 2; ++tick) program.recorder.tick();
  CHECK(program.log().records.readings.size() == 1);
  CHECK(program.counters.releases == 0);
  for (int tick = 0; tick < 20; ++tick) program.recorder.tick();
  CHECK(program.counters.releases == 1);
}

TEST_CASE("a filter leaves other kernels out") {
  Program program({.kernel = "tree_s"});
  program.launch("_Z8tiny_addPKfS0_Pfi", 1);
  CHECK(program.counters.starts == 0);
  program.launch("_Z8tree_sumPKfPf", 2);
  CHECK(program.log().records.launches.size() == 1);
}

TEST_CASE("without counters the launches are traced, and only busy ones are asked for again") {
  const std::string_view reason =
      GENERATE(as<std::string_view>{}, launch_log::kNoPermission, launch_log::kCountersBusy);
  Program program;
  program.counters.refusal = measure::Refusal{std::string(reason), "why"};
  for (int i = 0; i < 10; ++i) program.launch("step", 1);
  for (int tick = 0; tick < 20; ++tick) program.recorder.tick();
  CHECK(program.traced() == Counts{1, 1, 8});
  CHECK(program.counters.starts == 1);
  program.counters.refusal.reset();
  program.launch("step", 1);
  CHECK(program.counters.running == (reason == launch_log::kCountersBusy));
  const ProcessLog log = program.log();
  REQUIRE(log.records.notes.size() == 1);
  CHECK(log.records.notes[0].id == reason);
}

TEST_CASE("kernels of one name are told apart by their module") {
  const auto cubin = [](const std::string& text) { return Bytes(text.c_str(), text.c_str() + text.size() + 1); };
  const int first_module = 0;
  LoadedCubins cubins;
  cubins.add(1, cubin("a.text.scale"));
  cubins.bind_latest(&first_module);
  cubins.add(2, cubin("b.text.scale"));
  cubins.add(3, cubin("c.text.scale_more"));
  CHECK(cubins.find("scale", &first_module)->front() == 'a');
  CHECK(cubins.find("scale", nullptr)->front() == 'b');
  cubins.remove(2);
  CHECK(cubins.find("scale", nullptr)->front() == 'a');
  CHECK(cubins.find("other", nullptr) == nullptr);
}
