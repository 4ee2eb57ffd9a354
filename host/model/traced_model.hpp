// A model that is run by interpreting its graph. It owns all that its ModelInfo points to.
#pragma once

#include <array>
#include <string>

#include "host/model/compiled_graph.hpp"
#include "host/model/declared_model.hpp"
#include "host/model/graph_file.hpp"

namespace advest::traced {

class TracedModel {
 public:
  // Throws BadInput, whose message begins with `source`.
  TracedModel(GraphFile file, const std::string& source);

  [[nodiscard]] const ModelInfo& info() const { return declared_.info(); }
  [[nodiscard]] const Bytecode& bytecode() const { return compiled_.bytecode(); }

 private:
  template <class Real>
  using KernelsBySet = std::array<cpu::ModelKernels<Real>, names(cpu::InstructionSet{}).size()>;

  template <class Real>
  void add_kernels(KernelsBySet<Real>& kernels);

  DeclaredModel declared_;
  CompiledGraph compiled_;
  KernelsBySet<float> in_single_{};
  KernelsBySet<double> in_double_{};
};

}  // namespace advest::traced
