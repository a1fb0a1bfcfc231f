// What `predict`, `advise` and `check` are asked about, and the values that the user supplies.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>
#include "core/launch.h"
#include "core/shape.h"
#include "session/dry_run/dry_run_options.h"

namespace warpgauge {

/// A number in each form that holds it. The type of the parameter that it is given for chooses among them.
struct GivenNumber {
  std::optional<int64_t> whole;
  std::optional<uint64_t> bits;  ///< Of a whole number, signed or not.
  std::optional<double> real;
  std::string spelling;  ///< For messages, here and below.
};

struct GivenArgument {
  std::string parameter;  ///< Its name, or its position from 0.
  /// One number, the 4-byte words of a struct, or a file of its bytes.
  std::variant<std::vector<GivenNumber>, std::filesystem::path> value;
  std::string spelling;
};

/// What a pointer argument points to.
struct GivenBuffer {
  std::string parameter;
  std::variant<ValueRange, std::filesystem::path> contents;
  std::string spelling;
};

/// The value of a host variable. The frontend, which knows the variable, reads it.
struct GivenVariable {
  std::string name;
  std::string value;
};

struct Given {
  std::string kernel;  ///< Only kernels of this name; or, if there are none, those whose name holds it.
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<int> dynamic_shared_bytes;
  std::vector<GivenArgument> arguments;
  std::vector<GivenBuffer> buffers;
  std::vector<GivenVariable> variables;

  bool has_shape() const { return grid && block; }
};

struct Request {
  std::filesystem::path input;
  std::filesystem::path folder;   ///< Where its relative paths start from; empty for the current one.
  std::filesystem::path project;  ///< compile_commands.json or its folder. With it, `input` may be empty.
  std::string target;             ///< Of a CMake project: only its files are reported.
  std::vector<std::string> compiler_flags;
  std::vector<std::string> program_arguments;
  Given given;
  bool kernels_only = false;         ///< Do not look for launches in source, so that the frontend is not needed.
  bool prefer_one_pass = false;      ///< Read kernels as the host sees them where that will do, which is quicker.
  bool all_code = false;             ///< Also disassemble the kernels whose launch is not known.
  std::optional<DryRunOptions> run;  ///< Set if the user lets their program be run.
};

}  // namespace warpgauge
