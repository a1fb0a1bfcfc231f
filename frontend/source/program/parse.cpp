#include "frontend/source/program/parse.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Basic/DiagnosticAST.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/Version.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Tooling/Tooling.h>
#include <dlfcn.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Support/thread.h>

#include <algorithm>

#include "core/text.h"
#include "frontend/source/program/nvcc_macro.h"

namespace warpgauge::frontend {
namespace {

constexpr const char* kPreludePath = "/warpgauge/prelude.cuh";
constexpr const char* kPrelude =
#include "prelude.inc"
    ;
constexpr size_t kErrorsShown = 3;
// Clang and the analyses recurse over the syntax tree. Pages that are not touched cost nothing.
constexpr std::optional<unsigned> kStackBytes = 512U << 20;

struct Errors : clang::DiagnosticConsumer {
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    // nvcc takes `%laneid` with one percent sign, and the statement stays in the tree.
    if (diagnostic.getID() == clang::diag::err_asm_invalid_escape) return;
    // On the second try, an `extern __shared__` array passes for a host variable.
    if (lenient_shared && diagnostic.getID() == clang::diag::err_ref_bad_target) return;
    llvm::SmallString<128> text;
    diagnostic.FormatDiagnostic(text);
    std::string place;
    if (diagnostic.hasSourceManager() && diagnostic.getLocation().isValid()) {
      const clang::SourceManager& sources = diagnostic.getSourceManager();
      const clang::PresumedLoc where = sources.getPresumedLoc(sources.getExpansionLoc(diagnostic.getLocation()));
      if (where.isValid()) place = fmt::format("{}:{}: ", where.getFilename(), where.getLine());
    }
    if (diagnostic.getID() >= clang::diag::DIAG_START_DRIVER && diagnostic.getID() < clang::diag::DIAG_START_FRONTEND) {
      if (refusal.empty()) refusal = text.c_str();
    } else if (diagnostic.getID() == clang::diag::err_pp_file_not_found) {
      if (missing_header.empty()) missing_header = place + text.c_str();
    } else {
      messages.push_back(place + text.c_str());
    }
    shared_constructor |= diagnostic.getID() == clang::diag::err_shared_var_init;
  }

  std::vector<std::string> messages;
  std::string missing_header;
  std::string refusal;  ///< Of the command line: an option, the architecture or the toolkit.
  bool lenient_shared = false;
  bool as_nvcc = true;
  bool tests_nvcc = false;
  bool shared_constructor = false;
  bool parsed = false;
};

class Consumer : public clang::ASTConsumer {
 public:
  Consumer(const AstReader& reader, Errors& errors) : reader_(reader), errors_(errors) {}

  bool shouldSkipFunctionBody(clang::Decl* function) override {
    return function->getASTContext().getSourceManager().isInSystemHeader(function->getLocation());
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    errors_.parsed = true;
    reader_(context);
  }

 private:
  const AstReader& reader_;
  Errors& errors_;
};

class Action : public clang::ASTFrontendAction {
 public:
  Action(const AstReader& reader, Errors& errors) : reader_(reader), errors_(errors) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler, llvm::StringRef) override {
    compiler.getFrontendOpts().SkipFunctionBodies = true;
    compiler.getFrontendOpts().DisableFree = true;
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    if (errors_.as_nvcc) preprocessor.addPPCallbacks(std::make_unique<NvccMacro>(preprocessor, errors_.tests_nvcc));
    return std::make_unique<Consumer>(reader_, errors_);
  }

 private:
  const AstReader& reader_;
  Errors& errors_;
};

/// Clang's own headers: beside the library that is loaded, or else where they were when this program was built.
Result<std::string> find_resources() {
  std::vector<std::string> candidates;
  if (Dl_info library; dladdr(reinterpret_cast<void*>(&clang::getClangFullVersion), &library) != 0) {
    candidates.push_back(llvm::sys::path::parent_path(library.dli_fname).str() + "/clang/22");
  }
  candidates.emplace_back(WARPGAUGE_CLANG_RESOURCES);
  for (const std::string& folder : candidates) {
    if (llvm::sys::fs::exists(folder + "/include/__clang_cuda_runtime_wrapper.h")) return folder;
  }
  return missing("Clang's headers are not in {}; install libclang-common-22-dev", candidates.back());
}

/// nvcc's host compiler brings omp.h with it, and Clang does not.
std::string find_openmp_header() {
  std::error_code failed;
  for (llvm::sys::fs::recursive_directory_iterator entry("/usr/lib/gcc", failed), end; !failed && entry != end;
       entry.increment(failed)) {
    if (entry.level() < 1) continue;
    entry.no_push();
    if (llvm::sys::fs::exists(entry->path() + "/include/omp.h")) return entry->path() + "/include";
  }
  return {};
}

std::vector<std::string> command_line(const ParseRequest& request, const std::string& resources) {
  std::vector<std::string> words = {"clang++", "-x", "cuda", "-fsyntax-only", "-std=c++17", "-w", "-ferror-limit=0",
                                    "-fno-caret-diagnostics", "-fno-spell-checking", "-fgpu-rdc",
                                    "-Wno-c++11-narrowing", "-Wno-register", "-D_CG_CLUSTER_INTRINSICS_AVAILABLE",
                                    // Later versions mangle constraints and `auto` parameters, which nvcc does not.
                                    "-fclang-abi-compat=17"};
  // Clang's code for texture fetches is a quarter of all that a small file includes, and only bodies that are skipped
  // use it.
  words.insert(words.end(), {"-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__", "-D__nv_tex_surf_handler(...)="});
  words.push_back("-resource-dir=" + resources);
  words.push_back("--cuda-path=" + request.cuda_path);
  // Clang takes no `f` target, and lacks nvcc's macros for that and for an `a` target.
  std::string_view target = request.architecture;
  const bool family = target.ends_with('f'), exact = target.ends_with('a');
  words.push_back(fmt::format("--cuda-gpu-arch={}", target.substr(0, target.size() - family)));
  consume(target, "sm_");
  for (const auto& [defined, macro] : {std::pair(family || exact, "FAMILY_SPECIFIC"), {exact, "SPECIFIC"}}) {
    if (!defined) continue;
    words.insert(words.end(),
                 {"-Xarch_device", fmt::format("-D__CUDA_ARCH_{}__={}0", macro, target.substr(0, target.size() - 1))});
  }
  words.push_back(fmt::format("-D__CUDACC_VER_MAJOR__={}", request.nvcc_version.at(0)));
  words.push_back(fmt::format("-D__CUDACC_VER_MINOR__={}", request.nvcc_version.at(1)));
  words.push_back(fmt::format("-D__CUDACC_VER_BUILD__={}", request.nvcc_version.at(2)));
  words.insert(words.end(), {"-include", kPreludePath});
  words.insert(words.end(), request.flags.begin(), request.flags.end());
  words.insert(words.end(), {"-isystem", request.cuda_path + "/include/cccl"});
  if (const std::string folder = find_openmp_header(); !folder.empty()) words.push_back("-idirafter" + folder);
  words.push_back(request.file.starts_with('-') ? "./" + request.file : request.file);
  return words;
}

// Clang includes headers that nvcc does not, and a macro such as -DN=4096 clashes with the names in them. So the
// user's macros move to the end of the prelude, but for those that may be meant for a library's header.
std::string take_plain_macros(std::vector<std::string>& words) {
  std::string directives = "\n";
  std::erase_if(words, [&](std::string_view word) {
    const bool defines = consume(word, "-D");
    if (!defines && !consume(word, "-U")) return false;
    const size_t equals = word.find('=');
    const std::string_view head = word.substr(0, equals), name = head.substr(0, head.find('('));
    if (name.empty() || name == "NDEBUG" || name.find('_') != std::string_view::npos) return false;
    directives += fmt::format("#undef {}\n", name);
    const std::string_view value = equals == std::string_view::npos ? "1" : word.substr(equals + 1);
    if (defines) directives += fmt::format("#define {} {}\n", head, value);
    return true;
  });
  return directives;
}

Errors parse_once(std::vector<std::string> words, const AstReader& reader, bool lenient_shared, bool as_nvcc) {
  if (lenient_shared) words.emplace_back("-DWARPGAUGE_LENIENT_SHARED");
  auto embedded = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  auto system = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  system->pushOverlay(embedded);
  const std::string prelude = std::string(kPrelude) + take_plain_macros(words);
  embedded->addFile(kPreludePath, 0, llvm::MemoryBuffer::getMemBufferCopy(prelude));
  auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), system);

  Errors errors;
  errors.lenient_shared = lenient_shared;
  errors.as_nvcc = as_nvcc;
  clang::tooling::ToolInvocation invocation(std::move(words), std::make_unique<Action>(reader, errors), files.get());
  invocation.setDiagnosticConsumer(&errors);
  invocation.run();
  return errors;
}

Errors parse_side(std::vector<std::string> words, const char* side, const AstReader& reader) {
  words.emplace_back(side);
  Errors errors = parse_once(words, reader, false, true);
  // Only as a second try, because it turns `extern __shared__` into an error.
  const bool lenient = errors.shared_constructor;
  if (lenient) errors = parse_once(words, reader, true, true);
  if (errors.messages.empty() || !errors.tests_nvcc) return errors;
  // What stands under __NVCC__ may be more than Clang can read. The reader keeps what it was given last.
  Errors as_clang = parse_once(words, reader, lenient, false);
  return as_clang.messages.size() < errors.messages.size() ? as_clang : parse_once(words, reader, lenient, true);
}

bool names_architecture(const clang::SourceManager& sources) {
  for (unsigned i = 1; i < sources.local_sloc_entry_size(); ++i) {
    const clang::SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(i);
    if (!entry.isFile() || clang::SrcMgr::isSystem(entry.getFile().getFileCharacteristic())) continue;
    const clang::SrcMgr::ContentCache& contents = entry.getFile().getContentCache();
    const llvm::StringRef text = contents.OrigEntry ? contents.getBufferDataIfLoaded().value_or("") : "";
    if (text.contains("__CUDA_ARCH") || text.contains("NV_IF_") || text.contains("NV_DISPATCH_TARGET")) return true;
  }
  return false;
}

std::vector<std::string> describe(const Errors& host, const Errors& device) {
  // Whatever follows a missing header is its consequence.
  for (const Errors* side : {&host, &device}) {
    if (side->missing_header.empty()) continue;
    return {side->missing_header + ", so launches may be missing; name its folder with -I"};
  }
  std::vector<std::string> distinct;
  size_t more = 0;
  for (const Errors* side : {&host, &device}) {
    size_t left_out = 0;
    for (const std::string& message : side->messages) {
      const std::string sentence = "Clang could not read " + message;
      if (std::ranges::find(distinct, sentence) != distinct.end()) continue;
      if (distinct.size() < kErrorsShown) {
        distinct.push_back(sentence);
      } else {
        ++left_out;
      }
    }
    more = std::max(more, left_out);
  }
  if (more > 0) distinct.back() += fmt::format(" (and {} more)", more);
  return distinct;
}

}  // namespace

Result<std::vector<std::string>> parse(const ParseRequest& request, const AstReader& host, const AstReader& device) {
  const std::vector<std::string> words = command_line(request, WG_TRY(find_resources()));
  Errors host_errors;
  Errors device_errors;
  bool one_pass = false;
  const AstReader first = [&](clang::ASTContext& context) {
    host(context);
    if (!request.prefer_one_pass) return;
    one_pass = !names_architecture(context.getSourceManager());
    if (one_pass) device(context);
  };
  llvm::thread host_pass(kStackBytes, [&] { host_errors = parse_side(words, "--cuda-host-only", first); });
  if (request.prefer_one_pass) host_pass.join();
  if (!one_pass)
    llvm::thread(kStackBytes, [&] { device_errors = parse_side(words, "--cuda-device-only", device); }).join();
  if (host_pass.joinable()) host_pass.join();
  for (const Errors* side : {&host_errors, &device_errors}) {
    if (!side->refusal.empty()) return bad_input("Clang could not start on {}: {}", request.file, side->refusal);
  }
  if (!host_errors.parsed) {
    return bad_input("Clang could not start on {}: {}", request.file,
                     host_errors.messages.empty() ? "it gave no reason" : host_errors.messages.front());
  }
  return describe(host_errors, device_errors);
}

}  // namespace warpgauge::frontend
