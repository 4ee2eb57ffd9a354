// Takes the place of the .cu files in a build without nvcc: every call says so.
#include "../builtin_models.hpp"
#include "backend.hpp"
#include "graph.hpp"
#include "plumbing.hpp"
#include "wide.hpp"

namespace advest::cuda {
namespace {

constexpr Error absent{ErrorCode::no_device, "advest was built without CUDA"};

}  // namespace

Error find_device(Device&) { return absent; }

Error load_cublas() { return absent; }
Error mark_not_run(std::span<Report>, std::span<std::byte>, StreamHandle) { return absent; }

void add_builtin_kernels(std::span<const ModelInfo>) {}
void add_builtin_adapted_kernel(std::span<const ModelInfo>) {}

Error adapt_graph(const ModelInfo&, const AdaptedLaunch&, StreamHandle) { return absent; }

template <class Real>
std::size_t wide_workspace_size(const Batch<Real>&) {
  return 0;
}

template <class Real>
Error fit_wide(const Batch<Real>&, const Results&, const double*, std::span<std::byte>,
               StreamHandle) {
  return absent;
}

template <class Real>
Entries<Real> graph_entries() {
  return {};
}

template std::size_t wide_workspace_size(const Batch<float>&);
template std::size_t wide_workspace_size(const Batch<double>&);
template Error fit_wide(const Batch<float>&, const Results&, const double*, std::span<std::byte>,
                        StreamHandle);
template Error fit_wide(const Batch<double>&, const Results&, const double*, std::span<std::byte>,
                        StreamHandle);
template Entries<float> graph_entries();
template Entries<double> graph_entries();

}  // namespace advest::cuda
