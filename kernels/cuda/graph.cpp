#include "graph.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "graph_plan.hpp"

namespace advest::cuda {
namespace {

using traced::Bytecode;

// A GPU never asks for each outcome's own curvature.
constexpr std::array device_programs{Bytecode::values, Bytecode::slopes,
                                     Bytecode::weighted_curvature};

// Calls `use(array, offset)` for each array that the device needs, and returns their total size.
template <class Use>
std::size_t lay_out(Bytecode& bytecode, Use use) {
  std::size_t offset = 0;
  const auto place = [&](auto& array) {
    use(array, offset);
    offset += (array.size_bytes() + sizeof(double) - 1) / sizeof(double) * sizeof(double);
  };
  for (const Bytecode::Kind kind : device_programs) {
    traced::Program& program = bytecode.programs[kind];
    place(program.constants);
    place(program.hoisted);
    place(program.instructions);
    place(program.terms);
  }
  return offset;
}

}  // namespace

Error DeviceGraph::check(const ModelInfo& model) {
  if (model.series) return {ErrorCode::invalid_argument, "a series runs only on the CPU"};
  const auto fits = [&](Bytecode::Kind kind) {
    const std::size_t drawn_rows = kind == Bytecode::values ? model.latents.size() : 0;
    return GraphPlan<double>::of(model.entries->bytecode->programs[kind], drawn_rows).fits();
  };
  if (std::ranges::all_of(device_programs, fits)) return {};
  return {ErrorCode::invalid_argument, "the model's graph is too large for a GPU's shared memory"};
}

std::size_t DeviceGraph::bytes(const ModelInfo& model) {
  if (model.route != Route::traced) return 0;
  Bytecode bytecode = *model.entries->bytecode;
  return lay_out(bytecode, [](const auto&, std::size_t) {});
}

DeviceGraph::DeviceGraph(const ModelInfo& model, std::span<std::byte> on_host,
                         std::span<const std::byte> on_device)
    : bytecode_(*model.entries->bytecode), entries_(*model.entries), info_(model) {
  lay_out(bytecode_, [&]<class T>(std::span<const T>& array, std::size_t offset) {
    if (array.empty()) return;
    std::memcpy(&on_host[offset], array.data(), array.size_bytes());
    array = {reinterpret_cast<const T*>(on_device.data() + offset), array.size()};
  });
  entries_.bytecode = &bytecode_;
  entries_.in_single.on_gpu = graph_entries<float>();
  entries_.in_double.on_gpu = graph_entries<double>();
  entries_.adapt_on_gpu = adapt_graph;
  info_.entries = &entries_;
}

}  // namespace advest::cuda
