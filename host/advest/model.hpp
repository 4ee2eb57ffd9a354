// All that a model's header needs.
#pragma once

// It says `cuda::`, which is ambiguous once a header has `using namespace advest`.
#ifdef __CUDACC__
#include <cooperative_groups.h>
#endif

#include "engine/math/quantiles.hpp"
#include "engine/math/solve.hpp"
#include "engine/model/density.hpp"
#include "engine/model/model.hpp"
#include "engine/model/series.hpp"
