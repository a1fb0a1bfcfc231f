#include "session/session.h"
#include <array>
#include <catch2/catch.hpp>
#include <future>
#include <thread>
#include "core/text.h"
#include "model/findings/findings.h"
#include "session/modelling/launch_choice.h"
#include "session/plan/find_launches.h"
#include "session/request_text.h"
#include "system/files.h"

namespace warpgauge {
namespace {

bool soon(const std::function<bool()>& condition) {
  using namespace std::chrono_literals;
  for (int tries = 0; tries < 6000 && !condition(); ++tries) std::this_thread::sleep_for(10ms);
  return condition();
}

// An orphan that nobody has collected is a zombie, which is dead.
bool is_alive(pid_t process) {
  const auto status = read_file(fmt::format("/proc/{}/stat", process));
  return status && status->find(") Z") == std::string::npos;
}

PredictRequest request_in(const fs::path& folder, const std::vector<std::string>& gpus) {
  REQUIRE(write_file(folder / "fill.cu", "__global__ void fill(int* x) { x[blockIdx.x * 128 + threadIdx.x] = 1; }\n"));
  PredictRequest request{
      {.input = "fill.cu", .folder = folder, .given = {.grid = Dim3{512}, .block = Dim3{128}}, .kernels_only = true}};
  for (const std::string& gpu : gpus) request.devices.push_back(Session::gpu(gpu).value());
  return request;
}

// A session in the middle of a prediction: its nvcc has started a child, which waits to be released.
struct HeldSession {
  Settings settings() const {
    const fs::path nvcc = folder.path() / "nvcc";
    REQUIRE(write_file(nvcc,
                       "#!/bin/sh\n"
                       "(while [ -d \"$HELD\" ] && [ ! -e \"$HELD/go\" ]; do sleep 0.02; done) &\n"
                       "echo $! > \"$HELD/draft\" && mv \"$HELD/draft\" \"$HELD/child\"\n"
                       "wait\n"
                       "exec \"$REAL_NVCC\" \"$@\"\n"));
    fs::permissions(nvcc, fs::perms::owner_all);
    Settings own = Settings::of_this_program();
    own.environment.variables["WARPGAUGE_NVCC"] = nvcc;
    own.environment.variables["WARPGAUGE_CACHE"] = "off";
    own.environment.variables["HELD"] = folder.path();
    own.environment.variables["REAL_NVCC"] = Workspace().tools().cuda_tool("nvcc").value();
    return own;
  }

  ~HeldSession() { session.cancel(); }

  pid_t await_child() const {
    REQUIRE(soon([&] { return fs::exists(folder.path() / "child"); }));
    return parse_number<pid_t>(trim(read_file(folder.path() / "child").value())).value();
  }
  void release() const { REQUIRE(write_file(folder.path() / "go", "")); }

  TemporaryFolder folder = TemporaryFolder::create().value();
  PredictRequest request = request_in(folder.path(), {"h100"});
  Session session{settings()};
  std::future<Result<std::vector<Report>>> job =
      std::async(std::launch::async, [this] { return session.predict(request); });
};

}  // namespace

TEST_CASE("a comment that names only `slower` silences nothing else") {
  CHECK(is_silenced("k<<<1, 1>>>();  // warpgauge: ignore slower", 1, "slower"));
  CHECK_FALSE(is_silenced("k<<<1, 1>>>();  // warpgauge: ignore slower", 1, "partial-warp"));
}

TEST_CASE("two sessions work at once, and cancelling one ends its children and leaves the other") {
  if (!Workspace().tools().cuda_tool("nvcc")) {
    WARN("there is no nvcc");
    return;
  }
  HeldSession cancelled, spared;
  const pid_t doomed = cancelled.await_child(), waiting = spared.await_child();
  REQUIRE(is_alive(doomed));

  cancelled.session.cancel();
  const auto stopped = cancelled.job.get();
  REQUIRE_FALSE(stopped);
  CHECK(stopped.error().message == "interrupted");
  CHECK(soon([&] { return !is_alive(doomed); }));
  CHECK_FALSE(cancelled.session.runs_programs());

  CHECK(is_alive(waiting));
  CHECK(spared.session.cancelled_with() == 0);
  spared.release();
  const auto reports = spared.job.get();
  REQUIRE(reports);
  CHECK(reports->at(0).launches.at(0).metrics.get(metric::duration) > 0);

  // It stays cancelled until it is told otherwise.
  cancelled.release();
  CHECK_FALSE(cancelled.session.predict(cancelled.request));
  cancelled.session.resume();
  CHECK(to_json_text(cancelled.session.predict(spared.request).value()) == to_json_text(*reports));
}

TEST_CASE("a session looks for its parts where its host says") {
  const Session session({.installation = "/nowhere"});
  const auto calibrated = session.calibrate();
  REQUIRE_FALSE(calibrated);
  CHECK_THAT(calibrated.error().message, Catch::StartsWith("/nowhere/lib/warpgauge/"));
}

TEST_CASE("several GPUs at once get the reports that each gets alone, from one Kernel for each architecture") {
  if (!Workspace().tools().cuda_tool("nvcc")) {
    WARN("there is no nvcc");
    return;
  }
  const auto folder = TemporaryFolder::create().value();
  const Session session(Settings::of_this_program());
  const PredictRequest all = request_in(folder.path(), {"h100", "a100", "h200"});
  const auto reports = session.predict(all).value();
  std::vector<Plan> plans;
  for (size_t i = 0; i < all.devices.size(); ++i) {
    CHECK(to_json_text(reports.at(i)) == to_json_text(session.predict({all.subject, {all.devices[i]}}).value().at(0)));
    plans.push_back(plan_for(Workspace(), all.subject, all.devices[i]).value());
  }
  share_kernels(std::array{&plans.at(0), &plans.at(1), &plans.at(2)});
  CHECK(plans[0].launches.at(0).launch.kernel == plans[2].launches.at(0).launch.kernel);
  CHECK(plans[0].launches.at(0).launch.kernel != plans[1].launches.at(0).launch.kernel);
}

TEST_CASE("a spread follows the weights") {
  const auto stretches = spread_evenly(std::vector<uint64_t>{1, 1, 1, 1, 2, 5, 1}, 2);
  REQUIRE(stretches.size() == 2);
  CHECK(stretches[0].end == 5);
  CHECK(stretches[0].middle == 3);
  CHECK(stretches[1].middle == 5);
}

TEST_CASE("a typed number keeps each form that holds it") {
  const auto words = std::get<0>(parse_argument("p=-1, 0x10, 0.5, x").value().value);
  REQUIRE(words.size() == 4);
  CHECK(words[0].bits == UINT64_MAX);
  CHECK(words[0].real == -1.0);
  CHECK(words[1].whole == 16);
  CHECK((words[2].real == 0.5 && !words[2].bits));
  CHECK((!words[3].real && !words[3].bits));
}

}  // namespace warpgauge
