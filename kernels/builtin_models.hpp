// The built-in models, and what the back ends compile for them.
#pragma once

#include <span>
#include <tuple>

#include "../engine/model/coupling_flow.hpp"
#include "../engine/model/models.hpp"
#include "entries.hpp"

namespace advest {

// These compile in seconds. The flow takes as long as all of them, so it is compiled apart.
using QuickModels =
    std::tuple<Compiled<Normal, Features::quadratic>,
               Compiled<NormalScale, Features::quadratic, Features::abs_quadratic>,
               Compiled<NormalMean, Features::linear>, Compiled<Normal2d, Features::quadratic>,
               Compiled<Laplace>, Compiled<Logistic>, Compiled<Gev>, Compiled<GAndK>,
               Compiled<NormalUnnormalised>>;
using SlowModels = std::tuple<Compiled<CouplingFlow>>;
#ifdef ADVEST_WITHOUT_FLOW
using BuiltSlowModels = std::tuple<>;
#else
using BuiltSlowModels = SlowModels;
#endif
using Models = decltype(std::tuple_cat(QuickModels{}, SlowModels{}));

namespace cpu {
// Gives its kernels to the models of one of those lists, which `models` describe in order.
template <class List, InstructionSet instruction_set>
void add_builtin_kernels(const ModelInfo* models);
}  // namespace cpu

namespace cuda {
// For all of them at once: the kernels of the paper's methods, and that of the default method.
void add_builtin_kernels(std::span<const ModelInfo> models);
void add_builtin_adapted_kernel(std::span<const ModelInfo> models);
}  // namespace cuda

}  // namespace advest
