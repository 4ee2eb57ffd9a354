#include "host/model/traced_model.hpp"

#include <utility>

#include "host/base/bad_input.hpp"
#include "kernels/cpu/graph.hpp"

namespace advest::traced {

TracedModel::TracedModel(GraphFile file, const std::string& source) try
    : declared_(std::move(file.declaration), Route::traced, source),
      compiled_(std::move(file.graph), file.results,
                static_cast<std::uint32_t>(info().parameters.size()), info().series ? 0 : 2) {
  declared_.entries.curved = compiled_.curved();
  declared_.entries.bytecode = &bytecode();
  declared_.entries.order_max = bytecode().order_max;
  add_kernels(in_single_);
  add_kernels(in_double_);
} catch (const GraphTooLarge& error) {
  throw BadInput("{}: the model is too large: its graph {}", source, error.what());
}

template <class Real>
void TracedModel::add_kernels(KernelsBySet<Real>& kernels) {
  for (std::size_t set = 0; set < kernels.size(); ++set) {
    kernels[set].simulator =
        cpu::interpreter_of<Real>(bytecode(), static_cast<cpu::InstructionSet>(set));
    declared_.entries.of<Real>().on_cpu[set] = &kernels[set];
  }
}

}  // namespace advest::traced
