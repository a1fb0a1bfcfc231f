// Runs Clang over a CUDA file that was written for nvcc, as the host or as the device sees it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/error.h"

namespace clang {
class ASTContext;
}

namespace warpgauge::frontend {

struct ParseRequest {
  std::string file;
  std::string cuda_path;
  std::string architecture;       ///< Such as "sm_90".
  std::vector<int> nvcc_version;  ///< Major, minor and build.
  std::vector<std::string> flags;
  /// Half the work: the host's tree stands for the device's, unless the user's files tell the two apart.
  bool prefer_one_pass = false;
};

using AstReader = std::function<void(clang::ASTContext&)>;

/// Parses both sides at once and hands each syntax tree to its reader, on a thread of its own. A reader may be called
/// a second time with a better tree. Errors in the source do not stop it: they come back as sentences for the user.
/// The bodies of functions in system headers are left out, unless the language needs them.
Result<std::vector<std::string>> parse(const ParseRequest& request, const AstReader& host, const AstReader& device);

}  // namespace warpgauge::frontend
