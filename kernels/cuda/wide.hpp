// The path that takes any batch on a GPU, with a launch for each stage of a pass.
#pragma once

#include "../entries.hpp"

namespace advest::cuda {

template <class Real>
FitEntry<Real> wide_entry();

}  // namespace advest::cuda
