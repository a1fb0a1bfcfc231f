#include "session/tuning/trials.h"

#include <algorithm>

#include "core/gaps.h"
#include "core/text.h"
#include "frontend/toolchain/nvcc.h"
#include "report/compare/compare.h"
#include "session/dry_run/host_program.h"
#include "session/measured/measured_report.h"
#include "session/measured/measured_run.h"
#include "session/modelling/predict_input.h"
#include "session/plan/find_launches.h"
#include "session/tuning/plan_digest.h"
#include "system/files.h"

namespace warpgauge {
namespace {

double time_of_all(const LaunchReport& launch) {
  return launch.metrics.get(metric::duration).value_or(0) * static_cast<double>(launch.count);
}

// A kernel that the program never launches has no part in its time.
bool is_never_launched(const LaunchReport& launch) { return !launch.site.known() && !launch.grid && !launch.block; }

std::optional<Verdict> objection_to(const LaunchReport& launch) {
  const std::string& name = launch.kernel.name;
  if (!launch.failure.empty())
    return Verdict{.error = name + " cannot launch: " + launch.failure, .fails_at = "launch"};
  if (!launch.findings.empty() && launch.findings[0].severity == Severity::error)
    return Verdict{.error = name + ": " + launch.findings[0].message, .fails_at = "run"};
  if (launch.metrics.get(metric::duration)) return std::nullopt;
  std::vector<std::string> causes(launch.notes.size());
  std::ranges::transform(launch.notes, causes.begin(), &Note::message);
  return Verdict{.error = fmt::format("{} cannot be timed: {}", name, join(causes, "; ")), .fails_at = "model"};
}

Verdict verdict_on(std::vector<LaunchReport> launches) {
  if (!std::ranges::all_of(launches, is_never_launched)) std::erase_if(launches, is_never_launched);
  double total = 0;
  Range range;
  for (const LaunchReport& launch : launches) {
    if (auto objection = objection_to(launch)) return std::move(*objection);
    const Value& duration = *launch.metrics.find(metric::duration);
    const auto [low, high] = duration.range.value_or(Range{duration.value, duration.value});
    total += time_of_all(launch);
    range.low += low * static_cast<double>(launch.count);
    range.high += high * static_cast<double>(launch.count);
  }
  const LaunchReport& costliest = *std::ranges::max_element(launches, {}, time_of_all);
  Verdict verdict{.duration = Value::modelled(total, range.low, range.high),
                  .kernel = costliest.kernel.name,
                  .grid = costliest.grid,
                  .block = costliest.block,
                  .bound = costliest.bound ? costliest.bound->resource : ""};
  for (const Metric* kept : {&metric::registers, &metric::static_shared_memory, &metric::dynamic_shared_memory,
                             &metric::spill_stores, &metric::theoretical_occupancy, &metric::achieved_occupancy}) {
    if (const Value* value = costliest.metrics.find(*kept)) verdict.metrics.set(*kept, *value);
  }
  return verdict;
}

}  // namespace

Result<Configuration> Trials::predict(const Choice& choice, const Device& device) {
  Configuration configuration{.choice = choice, .gpu = device.name};
  const auto subject = space_.subject_for(choice);
  const auto plan = subject.and_then([&](const Request& asked) { return plan_for(workspace_, asked, device); });
  WG_TRY(workspace_.proceed());
  if (!plan) {
    if (plan.error().kind == Error::Kind::missing) return tl::make_unexpected(plan.error());
    configuration.verdict = {.error = cause_of(plan.error()), .fails_at = subject ? "compile" : "launch"};
    return configuration;
  }

  for (const Note& note : plan->notes) {
    if (note.id == gap::kFileFailed) {
      configuration.verdict = {.error = note.message, .fails_at = "compile"};
      return configuration;
    }
    if (tells_of_missing_launches(note) && std::ranges::count(configuration.gaps, note.id, &Note::id) == 0)
      configuration.gaps.push_back(note);
  }

  configuration.code = digest_of(*plan);
  const std::string key =
      digest({"verdict", tool_identity(workspace_.tools().installation / "bin/warpgauge"), configuration.code,
              to_json_text(device), request_.prediction.warm_caches ? "warm" : ""});
  std::unique_lock lock(mutex_);
  std::string text = verdicts_[key];
  lock.unlock();
  if (text.empty()) text = workspace_.cache().get(key).value_or("");
  if (!parse_verdict(text)) {
    const GpuPlan on_gpu{.device = &device, .launches = plan->launches, .errors_only = true};
    text = to_json_text(
        verdict_on(WG_TRY(predict_launches(workspace_, {&on_gpu, 1}, what_ifs_of(request_.prediction)))[0]));
    workspace_.cache().put(key, text);
  }
  // Read back even when new, so that a run from the cache gives the very same numbers.
  configuration.verdict = WG_TRY(parse_verdict(text));
  lock.lock();
  verdicts_[key] = std::move(text);
  return configuration;
}

Result<LaunchReport> Trials::examine(const Choice& choice, const Device& device) const {
  const PredictRequest request{WG_TRY(space_.subject_for(choice)), {device}, request_.prediction.warm_caches};
  return std::ranges::max(WG_TRY(predict_input(workspace_, request))[0].launches, {}, time_of_all);
}

Result<Value> Trials::measure(const Choice& choice, const Device& device) const {
  const Request subject = WG_TRY(space_.subject_for(choice));
  const auto words = WG_TRY(expand_response_files(subject.compiler_flags, subject.folder));
  const Compiled built = WG_TRY(
      compile(workspace_.uncached(), subject.input, sort_flags(words, device.architecture()), {}, subject.folder));
  const auto scratch = WG_TRY(TemporaryFolder::create());
  MeasureRequest request{.command = {scratch.path() / subject.input.stem()},
                         .kernel = subject.given.kernel,
                         .device = device,
                         .out = Stream::capture};
  WG_TRY(write_program(request.command[0], built.output));
  request.command.insert(request.command.end(), subject.program_arguments.begin(), subject.program_arguments.end());
  const MeasuredRun run = WG_TRY(run_measured(workspace_, request, std::nullopt));
  if (run.status != 0) return bad_input("the program ended with status {}", run.status);

  const Report report = measured_report(workspace_, run.logs, device);
  if (report.launches.empty()) return bad_input("the program launched no kernel");
  double total = 0;
  // The others of a kernel and shape stand for a launch that has no time of its own.
  for (const auto& group : group_launches(report)) {
    const auto duration = mean_metrics(group, &LaunchReport::metrics).get(metric::duration);
    if (!duration) return bad_input("{} was not timed", group[0]->kernel.name);
    for (const LaunchReport* launch : group)
      total += launch->metrics.get(metric::duration).value_or(*duration) * static_cast<double>(launch->count);
  }
  return Value::measured(total);
}

}  // namespace warpgauge
