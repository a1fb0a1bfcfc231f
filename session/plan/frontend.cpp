#include "session/plan/frontend.h"

#include <algorithm>

#include "core/demangle.h"
#include "core/text.h"
#include "frontend/toolchain/compiler_identity.h"
#include "frontend/toolchain/header_search.h"
#include "frontend/toolchain/nvcc.h"
#include "system/files.h"

namespace warpgauge {

namespace {

// What Clang listed. Its prelude is built into the frontend, so no such file exists.
std::vector<std::string> headers_in(const fs::path& listing, const fs::path& folder) {
  const std::string text = read_file(listing).value_or("");
  const auto lines = split(text, "\n");
  std::vector<std::string> paths;
  for (const auto path : std::set(lines.begin(), lines.end())) {
    std::error_code ignored;
    if (!path.ends_with("/prelude.cuh") || fs::exists(folder / path, ignored)) paths.emplace_back(path);
  }
  std::erase(paths, "");
  return paths;
}

// A header that was not found may have been named by a macro, and then nothing would notice when it appears.
bool lacks_header(const SourceFacts& facts) {
  return std::ranges::any_of(facts.problems,
                             [](const std::string& problem) { return problem.find("not found") != std::string::npos; });
}

}  // namespace

Result<SourceFacts> run_frontend(const Workspace& workspace, const Request& request, const CompilerFlags& flags,
                                 const Device& device) {
  const fs::path program = WG_TRY(workspace.tools().part("warpgauge-frontend", "WARPGAUGE_WITH_LLVM"));
  const auto started = fs::file_time_type::clock::now();
  const std::string input = request.input.string(), device_text = to_json_text(device);
  Command command{.arguments = {program.string(), input.starts_with('-') ? "./" + input : input, "--cuda-path",
                                WG_TRY(workspace.tools().cuda_root()).string(), "--arch", flags.architecture,
                                "--nvcc-version", WG_TRY(nvcc_version(workspace))},
                  .folder = request.folder,
                  .time_limit = std::chrono::minutes(5)};
  auto& words = command.arguments;
  for (const auto& [name, value] : request.given.variables) words.insert(words.end(), {"--set", name + "=" + value});
  for (const auto& word : request.program_arguments) words.insert(words.end(), {"--program-arg", word});
  if (request.prefer_one_pass) words.emplace_back("--prefer-one-pass");

  std::error_code ignored;
  const std::string key =
      digest({tool_identity(program), fs::absolute(request.folder / ".", ignored).string(), join(words, "\n"),
              join(flags.clang, "\n"), environment_flags(workspace.environment()), device_text});
  if (const auto cached = workspace.cache().get_derived(key, request.folder)) return parse_source_facts(*cached);

  const auto scratch = WG_TRY(TemporaryFolder::create());
  const fs::path device_file = scratch.path() / "device.json", listing = scratch.path() / "headers";
  WG_TRY(write_file(device_file, device_text));
  // nvcc's list for a cubin lacks what only host code includes. Both of Clang's passes append to this one.
  words.insert(words.end(), {"--device", device_file.string(), "--", "-Xclang", "-sys-header-deps", "-Xclang",
                             "-header-include-file", "-Xclang", listing.string(), "-Xclang", "-v"});
  words.insert(words.end(), flags.clang.begin(), flags.clang.end());

  Outcome outcome = WG_TRY(workspace.run(command));
  const std::vector<std::string> search_path = take_search_path(outcome.err);
  if (outcome.status == 0) {
    SourceFacts facts = WG_TRY(parse_source_facts(outcome.out));
    FilesRead files{headers_in(listing, request.folder), request.folder, started};
    if (files.paths.empty() || lacks_header(facts) || workspace.cache().folder().empty()) return facts;
    files.paths.push_back(input);
    if (add_sought_headers(search_path, files)) workspace.cache().put_derived(key, files, outcome.out);
    return facts;
  }
  // Exit status 2 is its word that the request is wrong. Anything else is its own failure, which the kernels outlive.
  if (outcome.status == static_cast<int>(Error::Kind::bad_input)) return bad_input("{}", trim(outcome.err));
  constexpr int kLoaderFailed = 127;
  if (outcome.status == static_cast<int>(Error::Kind::missing) || outcome.status == kLoaderFailed) {
    return missing("{}; the frontend needs Clang 22 (libclang-cpp22 and libclang-common-22-dev)", trim(outcome.err));
  }
  const std::string reason = outcome.timed_out
                                 ? "it ran out of time"
                                 : fmt::format("status {}: {}", outcome.status, trim(outcome.err).substr(0, 200));
  return SourceFacts{.problems = {fmt::format("the frontend failed ({})", reason)}};
}

FactsByKernel index_kernels(const SourceFacts& facts) {
  FactsByKernel index;
  for (const KernelFacts& kernel : facts.kernels)
    index[demangle(kernel.mangled)] = std::make_shared<const KernelFacts>(kernel);
  return index;
}

void attach_facts(const FactsByKernel& facts, Launch& launch) {
  const auto found = facts.find(demangle(launch.kernel->mangled));
  if (found == facts.end()) return;
  launch.facts = found->second;
  launch.arguments.resize(launch.kernel->parameters.size());
  if (launch.facts->parameters.size() != launch.arguments.size()) return;
  for (size_t i = 0; i < launch.arguments.size(); ++i) launch.arguments[i].name = launch.facts->parameters[i].name;
}

}  // namespace warpgauge
