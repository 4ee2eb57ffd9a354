// What the library is compiled for. Each set of features named here gets fused kernels, which add
// about half a minute to the build; any other takes the wide path.
#pragma once

#include "../engine/model/coupling_flow.hpp"
#include "../engine/model/models.hpp"
#include "compiled.hpp"

namespace advest {

using Models = List<Compiled<Normal, Features::quadratic>,
                    Compiled<NormalScale, Features::quadratic, Features::abs_quadratic>,
                    Compiled<NormalMean, Features::linear>, Compiled<Normal2d, Features::quadratic>,
                    Compiled<Laplace>, Compiled<Logistic>, Compiled<Gev, Features::soft_steps>,
                    Compiled<GAndK, Features::soft_steps>, Compiled<NormalUnnormalised>,
                    Compiled<CouplingFlow>>;

}  // namespace advest
