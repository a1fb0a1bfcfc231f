#include "runtime/log/argument_pattern.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "core/bytes.h"

namespace warpgauge {

std::vector<Bytes> without_addresses(std::vector<Bytes> arguments) {
  constexpr uint64_t kLowest = 1ULL << 40, kHighest = 1ULL << 47, kLine = 128;
  std::map<uint64_t, uint64_t> numbers;
  for (Bytes& argument : arguments) {
    for (size_t at = 0; at + sizeof(uint64_t) <= argument.size(); at += sizeof(uint64_t)) {
      const auto word = read_at<uint64_t>(argument, at);
      // Two 32-bit sizes can look like an address too, but device memory is mapped near the top of the range.
      if (word < kHighest - 16 * kLowest || word >= kHighest) continue;
      const uint64_t stand_in =
          kLowest + numbers.try_emplace(word, numbers.size()).first->second * kLine + word % kLine;
      std::memcpy(&argument[at], &stand_in, sizeof stand_in);
    }
  }
  return arguments;
}

size_t distance_between(const std::vector<Bytes>& a, const std::vector<Bytes>& b) {
  size_t distance = 0;
  for (size_t k = 0; k < std::min(a.size(), b.size()); ++k) {
    for (size_t at = 0; at < std::min(a[k].size(), b[k].size()); ++at) distance += a[k][at] != b[k][at] ? 1 : 0;
  }
  return distance;
}

}  // namespace warpgauge
