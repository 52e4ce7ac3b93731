#pragma once

#include "kernels/backend.hpp"

namespace bitsift {

// Whether the backend's bulk calls on small filters of every kind agree with the per-key definitions.
bool holds_blooms_rightly(Backend& backend);

}  // namespace bitsift
