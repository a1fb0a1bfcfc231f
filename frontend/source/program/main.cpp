// warpgauge-frontend: prints the SourceFacts of one CUDA file as JSON. docs/source-analysis.md has its command line.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>

#include "core/source_facts.h"
#include "core/text.h"
#include "frontend/source/host/find_launches.h"
#include "frontend/source/kernels/find_kernels.h"
#include "frontend/source/program/parse.h"

namespace warpgauge::frontend {
namespace {

constexpr std::string_view kUsage =
    "usage: warpgauge-frontend FILE --cuda-path DIR --arch sm_NN --nvcc-version X.Y.Z [--device FILE] "
    "[--prefer-one-pass] [--set NAME=VALUE]... [--program-arg WORD]... [-- COMPILER FLAGS]";

struct Options {
  ParseRequest request;
  Scenario scenario;
};

Status check_readable(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) || !std::ifstream(path)) {
    return bad_input("cannot read {}", path);
  }
  return {};
}

Result<Device> read_device(const std::string& path) {
  WG_TRY(check_readable(path));
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return parse_device(text.str());
}

Result<std::vector<int>> parse_version(std::string_view text) {
  std::vector<int> parts;
  for (const std::string_view piece : split(text, ".")) {
    const std::optional<int> part = parse_number<int>(piece);
    if (!part) return bad_input("--nvcc-version wants a version such as 13.0.88, not '{}'", text);
    parts.push_back(*part);
  }
  parts.resize(3);
  return parts;
}

Status take_option(Options& options, std::string_view name, const std::string& value) {
  if (name == "--cuda-path") {
    options.request.cuda_path = value;
  } else if (name == "--arch") {
    options.request.architecture = value;
  } else if (name == "--nvcc-version") {
    options.request.nvcc_version = WG_TRY(parse_version(value));
  } else if (name == "--device") {
    options.scenario.device = WG_TRY(read_device(value));
  } else if (name == "--set") {
    WG_TRY(options.scenario.add_setting(value));
  } else if (name == "--program-arg") {
    options.scenario.program_arguments.push_back(value);
  } else {
    return bad_input("unknown option {}\n{}", name, kUsage);
  }
  return {};
}

Result<Options> parse_options(std::span<char*> words) {
  Options options;
  ParseRequest& request = options.request;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word == "--") {
      request.flags.assign(words.begin() + i + 1, words.end());
      break;
    }
    if (word == "--prefer-one-pass") {
      request.prefer_one_pass = true;
    } else if (word.starts_with("--")) {
      if (++i == words.size()) return bad_input("{} needs a value\n{}", word, kUsage);
      WG_TRY(take_option(options, word, words[i]));
    } else if (request.file.empty()) {
      request.file = word;
    } else {
      return bad_input("one file at a time: {} is the second\n{}", word, kUsage);
    }
  }
  if (request.file.empty() || request.cuda_path.empty() || request.architecture.empty() ||
      request.nvcc_version.empty()) {
    return bad_input("{}", kUsage);
  }
  WG_TRY(check_readable(request.file));
  return options;
}

Result<SourceFacts> analyse(std::span<char*> words) {
  const Options options = WG_TRY(parse_options(words));
  SourceFacts facts;
  std::vector<KernelFacts> kernels;
  // Launches come from the host's view and kernel bodies from the device's, since __CUDA_ARCH__ hides parts of each.
  const AstReader host = [&](clang::ASTContext& context) { facts = find_launches(context, options.scenario); };
  const AstReader device = [&](clang::ASTContext& context) { kernels = find_kernels(context); };
  const std::vector<std::string> errors = WG_TRY(parse(options.request, host, device));
  facts.kernels = std::move(kernels);
  facts.problems.insert(facts.problems.begin(), errors.begin(), errors.end());
  return facts;
}

}  // namespace
}  // namespace warpgauge::frontend

int main(int argc, char** argv) try {
  const auto facts = warpgauge::frontend::analyse(std::span(argv, argc).subspan(1));
  if (!facts) {
    fmt::print(stderr, "warpgauge-frontend: {}\n", facts.error().message);
    return static_cast<int>(facts.error().kind);
  }
  fmt::print("{}\n", warpgauge::to_json_text(*facts));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "warpgauge-frontend: %s\n", error.what());
  return 2;
}
