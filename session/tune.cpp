#include "session/tune.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <set>

#include "core/numbers.h"
#include "core/text.h"
#include "frontend/toolchain/nvcc.h"
#include "report/compare/reasons.h"
#include "session/plan/binary.h"
#include "session/plan/find_launches.h"
#include "session/session.h"
#include "session/tuning/trials.h"
#include "system/cache.h"
#include "system/files.h"

namespace warpgauge {
namespace {

Status check_tuning(const TuneRequest& request) {
  const Request& subject = request.prediction.subject;
  WG_TRY(check_request(subject));
  const auto& devices = request.prediction.devices;
  if (devices.empty()) return bad_input("give a GPU to predict for");
  for (const Device& device : devices) {
    if (std::ranges::count(devices, device.name, &Device::name) > 1) return bad_input("{} is given twice", device.name);
  }
  if (request.part >= request.parts) return bad_input("--part is K/N, with K from 1 to N");
  if (subject.run && !subject.project.empty())
    return bad_input("with -p and --run the project's own build is used, whose macros cannot be varied");
  for (const Tuning& earlier : request.earlier) {
    if (earlier.input != name_of_input(subject) ||
        !std::ranges::equal(earlier.parameters, request.parameters, {}, &TunedParameter::name, &TunedParameter::name))
      return bad_input("a tuning to merge is of {} or its parameters, not of these", earlier.input);
  }
  if (request.measure == 0) return {};
  if (devices.size() > 1 || request.parts > 1 || request.times_only)
    return bad_input("--measure takes one GPU, and no --part or --times-only");
  const Given& given = subject.given;
  const bool overridden = !(request.grid + request.block + request.dynamic_shared).empty() ||
                          !given.arguments.empty() || !given.buffers.empty() || !given.variables.empty();
  if (overridden || !subject.project.empty() || is_binary_input(subject.folder / subject.input)) {
    return bad_input(
        "--measure builds and runs FILE, so that must be a program's source that makes the launch itself, "
        "with no shape or value given here");
  }
  return {};
}

// The digest covers the file. For its headers and the flags, a configuration of the first and of the last is tried
// again.
Status check_parts(const TuneRequest& request, const Tuning& tuning, const std::vector<Choice>& choices,
                   Trials& trials) {
  if (request.earlier.empty()) return {};
  const auto outdated = [&] {
    return bad_input("a tuning to merge was made from other code, flags or launches than {} has now", tuning.input);
  };
  const Device& device = request.prediction.devices[0];
  const std::set<Choice> wanted(choices.begin(), choices.end());
  std::vector<const Configuration*> probes;
  for (const Tuning& earlier : request.earlier) {
    if (earlier.contents != tuning.contents) return outdated();
    const auto probe = std::ranges::find_if(earlier.configurations, [&](const Configuration& one) {
      return !one.code.empty() && one.gpu == device.name && wanted.contains(one.choice);
    });
    if (probe != earlier.configurations.end()) probes.push_back(&*probe);
  }
  if (probes.size() > 2) probes = {probes.front(), probes.back()};
  for (const Configuration* probe : probes) {
    if (WG_TRY(trials.predict(probe->choice, device)).code != probe->code) return outdated();
  }
  return {};
}

Result<std::vector<Configuration>> predict_all(const Workspace& workspace, const TuneRequest& request,
                                               const std::vector<Choice>& choices, Trials& trials) {
  std::map<std::pair<std::string_view, Choice>, const Configuration*> earlier;
  for (const Tuning& tuning : request.earlier) {
    for (const Configuration& one : tuning.configurations) earlier[{one.gpu, one.choice}] = &one;
  }
  const auto& devices = request.prediction.devices;
  // A task takes a choice on every GPU, so that those of one architecture find it compiled.
  const size_t tasks = (choices.size() + request.parts - 1 - request.part) / request.parts;
  std::vector<Result<Configuration>> results(tasks * devices.size());
  std::atomic<size_t> done = 0;
  std::atomic<bool> hopeless = false;
  workspace.for_each(tasks, [&](size_t task) {
    const Choice& choice = choices[task * request.parts + request.part];
    for (size_t gpu = 0; gpu < devices.size() && !hopeless; ++gpu) {
      const auto known = earlier.find({devices[gpu].name, choice});
      auto& result = results[task * devices.size() + gpu];
      result = known != earlier.end() ? *known->second : trials.predict(choice, devices[gpu]);
      if (!result) hopeless = true;
      workspace.progress(fmt::format("predicted {} of {} configurations", ++done, results.size()));
    }
  });
  std::vector<Configuration> configurations;
  configurations.reserve(results.size());
  for (auto& result : results) configurations.push_back(WG_TRY(std::move(result)));
  return configurations;
}

Result<Contrast> contrast_on(const Workspace& workspace, const Device& device, const Choice& current, Trials& trials,
                             Tuning& tuning) {
  Contrast contrast{device.name};
  const Configuration own = WG_TRY(trials.predict(current, device));
  contrast.current = own.verdict.duration;
  if (!current.empty() && !contrast.current)
    tuning.notes.push_back({"current-fails", "--current has no time to compare with: " + own.verdict.error});
  for (Configuration& one : tuning.configurations) {
    if (one.gpu == device.name)
      one.current = current.empty() ? !own.code.empty() && one.code == own.code : one.choice == current;
  }
  const Configuration& best = *configurations_for(tuning, device.name).front();
  if (!best.verdict.duration) return contrast;
  const bool gains = contrast.current && contrast.current->value > best.verdict.duration->value;
  std::array<Result<LaunchReport>, 2> sides;
  workspace.for_each(gains ? 2 : 1,
                     [&](size_t side) { sides[side] = trials.examine(side == 0 ? best.choice : current, device); });
  const LaunchReport examined = WG_TRY(std::move(sides[0]));
  for (const Finding& finding : examined.findings) {
    if (finding.severity != Severity::note)
      contrast.left.push_back(fmt::format("{} [{}]", finding.message, finding.id));
  }
  for (const Note& note : examined.notes) {
    if (std::ranges::count(tuning.notes, note) == 0) tuning.notes.push_back(note);
  }
  if (gains) {
    const LaunchReport theirs = WG_TRY(std::move(sides[1]));
    for (Reason& reason : reasons_for_difference(theirs, examined, {"Current", "Best"}))
      contrast.reasons.push_back(std::move(reason.message));
  }
  return contrast;
}

// What was predicted is kept, whatever becomes of measuring.
void measure_best(const Workspace& workspace, const TuneRequest& request, const Trials& trials, Tuning& tuning) {
  for (size_t place = 0; place < std::min(request.measure, tuning.configurations.size()); ++place) {
    Configuration& configuration = tuning.configurations[place];
    if (!configuration.verdict.duration || workspace.cancelled()) return;
    const std::string name = spell(tuning.parameters, configuration.choice);
    workspace.progress("measuring " + name);
    const auto measured = trials.measure(configuration.choice, request.prediction.devices[0]);
    if (measured) {
      configuration.measured = *measured;
      continue;
    }
    tuning.notes.push_back({"not-measured", fmt::format("{} was not measured: {}", name, cause_of(measured.error()))});
    if (!tuning.unmeasured) tuning.unmeasured = {measured.error().kind, tuning.notes.back().message};
    if (measured.error().kind == Error::Kind::missing) return;
  }
}

}  // namespace

Result<Tuning> open_tuning(const fs::path& path) {
  auto tuning = parse_tuning(WG_TRY(read_file(path)));
  if (!tuning) return bad_input("{}: {}", path.string(), tuning.error().message);
  return tuning;
}

Result<Tuning> Session::tune(const TuneRequest& request) const {
  WG_TRY(check_tuning(request));
  const std::vector<Choice> choices = WG_TRY(WG_TRY(TuningSpace::of(request)).choices());
  // The user's own values need not be among those that are tried.
  TuneRequest wider = request;
  for (size_t index = 0; index < request.current.size(); ++index)
    wider.parameters.at(index).values.push_back(request.current[index]);
  const TuningSpace space = WG_TRY(TuningSpace::of(wider));
  Trials trials(workspace_, wider, space);

  const Request& subject = request.prediction.subject;
  Tuning tuning{.input = name_of_input(subject),
                .contents = digest({read_file(subject.folder / subject.input).value_or("")}),
                .parameters = request.parameters};
  WG_TRY(check_parts(request, tuning, choices, trials));
  tuning.configurations = WG_TRY(predict_all(workspace_, request, choices, trials));
  rank_configurations(tuning);
  if (request.sample > 0 && choices.size() == request.sample) {
    tuning.notes.push_back({"sampled-space", fmt::format("only a sample of {} was tried, so a quicker one may exist",
                                                         counted(static_cast<double>(choices.size()), "combination"))});
  }
  if (request.parts > 1) {
    tuning.notes.push_back(
        {"one-part", fmt::format("this is part {} of {}; --merge joins them", request.part + 1, request.parts)});
  }
  if (request.parts > 1 || request.times_only) {
    for (const Device& device : request.prediction.devices) tuning.contrasts.push_back({device.name});
    return tuning;
  }

  // Then the input is at fault and no choice, and its error is given in full.
  const Configuration& first = tuning.configurations[0];
  if (first.verdict.fails_at == "compile" && std::ranges::all_of(tuning.configurations, [&](const Configuration& one) {
        return one.verdict.error == first.verdict.error;
      }))
    WG_TRY(trials.examine(first.choice, request.prediction.devices[0]));
  for (const std::string& name : idle_parameters(tuning)) {
    tuning.notes.push_back(
        {"idle-parameter", name + " changes neither the code nor a launch: check its spelling, and that "
                                  "the source defines it only under #ifndef"});
  }
  workspace_.progress("comparing the best with yours");
  for (const Device& device : request.prediction.devices)
    tuning.contrasts.push_back(WG_TRY(contrast_on(workspace_, device, request.current, trials, tuning)));
  measure_best(workspace_, request, trials, tuning);
  return tuning;
}

}  // namespace warpgauge
