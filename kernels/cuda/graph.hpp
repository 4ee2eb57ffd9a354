// A traced model on a GPU, where kernels that are the same for every graph interpret its bytecode.
// This header needs no CUDA toolkit.
#pragma once

#include <cstddef>
#include <span>

#include "../../engine/model/bytecode.hpp"
#include "../entries.hpp"

namespace advest::cuda {

// A copy of a traced model, which `fit` and `draw` take in its place.
class DeviceGraph {
 public:
  // Why the kernels cannot run this traced model, if they cannot.
  static Error check(const ModelInfo& model);
  // Of its bytecode. It is 0 for a model that is not traced.
  static std::size_t bytes(const ModelInfo& model);

  // Fills `on_host`, which the caller then copies to `on_device`. Each has bytes(model) bytes,
  // and is aligned for a double. Only `on_device` must last until the work is done.
  DeviceGraph(const ModelInfo& model, std::span<std::byte> on_host,
              std::span<const std::byte> on_device);
  DeviceGraph(const DeviceGraph&) = delete;
  DeviceGraph& operator=(const DeviceGraph&) = delete;

  [[nodiscard]] const ModelInfo& info() const { return info_; }

 private:
  traced::Bytecode bytecode_;
  ModelEntries entries_;
  ModelInfo info_;
};

// Defined in graph.cu. They take a model whose bytecode is on the device.
template <class Real>
Entries<Real> graph_entries();

// One of those. It is defined in builtin.cu, whose fused kernel it shares.
template <class Real>
Error fit_graph(const ModelInfo& model, const FusedJob<Real>& fused, StreamHandle stream);

// Defined in adapted.cu, likewise.
Error adapt_graph(const ModelInfo& model, const AdaptedLaunch& launch, StreamHandle stream);

}  // namespace advest::cuda
