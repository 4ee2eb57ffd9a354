// Roy's model as it is, in which a worker's sector jumps as the parameters move.
#pragma once

#include "roy_model.hpp"

struct Roy : RoyModel<false> {};
static_assert(Model<Roy>);
