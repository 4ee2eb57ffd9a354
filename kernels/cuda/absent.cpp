// Takes the place of the .cu files in a build without nvcc: every call says so.
#include "../builtin_models.hpp"
#include "backend.hpp"
#include "graph.hpp"
#include "plumbing.hpp"

namespace advest::cuda {
namespace {

constexpr Error absent{ErrorCode::no_device, "advest was built without CUDA"};

}  // namespace

Error find_device(Device&) { return absent; }

Error load_cublas() { return absent; }
Error mark_not_run(std::span<Report>, std::span<std::byte>, StreamHandle) { return absent; }

template <class List, class Real>
void add_builtin_kernels(const ModelInfo*) {}

template <class Real>
FitEntry<Real> wide_entry() {
  return {.fit = [](const Batch<Real>&, const Results&, std::span<std::byte>,
                    StreamHandle) { return absent; },
          .workspace_size = [](const Batch<Real>&) { return std::size_t{0}; }};
}

template <class Real>
Entries<Real> graph_entries() {
  return {};
}

template void add_builtin_kernels<QuickModels, float>(const ModelInfo*);
template void add_builtin_kernels<QuickModels, double>(const ModelInfo*);
template void add_builtin_kernels<SlowModels, float>(const ModelInfo*);
template void add_builtin_kernels<SlowModels, double>(const ModelInfo*);
template FitEntry<float> wide_entry();
template FitEntry<double> wide_entry();
template Entries<float> graph_entries();
template Entries<double> graph_entries();

}  // namespace advest::cuda
