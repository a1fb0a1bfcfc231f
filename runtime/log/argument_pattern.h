// Tells whether two launches of a kernel do the same work, by their arguments apart from where the data lies.
#pragma once

#include <vector>

#include "core/kernel.h"

namespace warpgauge {

/// The model knows nothing of what lies at an address, so only its alignment is kept, and which others equal it.
std::vector<Bytes> without_addresses(std::vector<Bytes> arguments);

/// How many bytes differ, for two launches of one kernel.
size_t distance_between(const std::vector<Bytes>& a, const std::vector<Bytes>& b);

}  // namespace warpgauge
