// The order in which a grid's first blocks go to the SMs.
#pragma once

#include <cstdint>

namespace warpgauge {

/// The block that is dealt at a turn; turn t is that of SM t % sms. The rounds of a first wave overlap, as the blocks
/// that an H200's SMs get show. So the first SM has each round's last block, and the last SM the one after it.
inline uint64_t dealt_at(uint64_t turn, uint64_t sms, uint64_t first_wave) {
  if (sms == 1 || turn >= first_wave) return turn;
  if (turn % sms == 0 && turn > 0) return turn - 1;
  return turn % sms == sms - 1 && turn + 1 < first_wave ? turn + 1 : turn;
}

}  // namespace warpgauge
