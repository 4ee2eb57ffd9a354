// The simulators, compiled for this machine, with only the loops that `adapted` calls.
#pragma once

#include <string_view>

#include "kernels/catalog.hpp"

namespace advest::monte_carlo {

const ModelInfo& model_named(std::string_view name);

}  // namespace advest::monte_carlo
