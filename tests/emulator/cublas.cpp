// cuBLAS as it is documented: column-major matrices in device memory, queued on the handle's
// stream, with a workspace that setting the stream resets. It refuses any argument that cuBLAS
// would, and results that overlap.
#include <cublas_v2.h>
#include <dlfcn.h>

#include <cstdint>
#include <map>
#include <string_view>

#include "tests/emulator/emulator.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct cublasContext {
  cudaStream_t stream = nullptr;
  bool has_workspace = false;
};

namespace {

// A batch of stored matrices.
template <class Real>
struct Stored {
  Real* first;
  long long rows;
  long long columns;
  long long leading;
  long long stride;

  [[nodiscard]] long long extent() const { return (columns - 1) * leading + rows; }
  [[nodiscard]] bool sound(int count) const {
    return leading >= std::max(rows, 1LL) && stride >= 0 &&
           emulator::on_device(
               first, static_cast<std::size_t>((count - 1) * stride + extent()) * sizeof(Real));
  }
  [[nodiscard]] Real& at(int member, int i, int j, bool transposed = false) const {
    return first[member * stride + (transposed ? j + i * leading : i + j * leading)];
  }
};

template <class Real>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t a_operation,
                    cublasOperation_t b_operation, int m, int n, int k, const Real* alpha,
                    const Real* a, int lda, long long a_stride, const Real* b, int ldb,
                    long long b_stride, const Real* beta, Real* c, int ldc, long long c_stride,
                    int count) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  const bool a_transposed = a_operation == CUBLAS_OP_T;
  const bool b_transposed = b_operation == CUBLAS_OP_T;
  const Stored<const Real> left{a, a_transposed ? k : m, a_transposed ? m : k, lda, a_stride};
  const Stored<const Real> right{b, b_transposed ? n : k, b_transposed ? k : n, ldb, b_stride};
  const Stored<Real> result{c, m, n, ldc, c_stride};
  // Without a workspace of the caller's, cuBLAS would use memory outside the budget.
  if (m <= 0 || n <= 0 || k <= 0 || count <= 0 || !left.sound(count) || !right.sound(count) ||
      !result.sound(count) || (count > 1 && c_stride < result.extent()) ||
      emulator::on_device(alpha, 1) || !handle->has_workspace) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  ++emulator::card().product_count;
  const auto multiply = [=, scale = *alpha, kept = *beta] {
    for (int entry = 0; entry < count * m * n; ++entry) {
      const int member = entry / (m * n);
      const int i = entry % m;
      const int j = entry / m % n;
      Real sum = 0;
      for (int l = 0; l < k; ++l)
        sum += left.at(member, i, l, a_transposed) * right.at(member, l, j, b_transposed);
      result.at(member, i, j) = scale * sum + (kept == 0 ? 0 : kept * result.at(member, i, j));
    }
  };
  return emulator::queue_work(handle->stream, multiply) == cudaSuccess
             ? CUBLAS_STATUS_SUCCESS
             : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // namespace

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream, false};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, std::size_t size) {
  handle->has_workspace = reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0 &&
                          emulator::on_device(workspace, size);
  return handle->has_workspace ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

const char* cublasGetStatusString(cublasStatus_t) { return "emulated cuBLAS error"; }
// NOLINTEND(readability-identifier-naming)

void* emulator::open_library(const char* file, int flags) {
  ++card().library_load_count;
#undef dlopen
  if (setting("EMULATED_CUBLAS_NEEDS_FILE", 0) != 0 && dlopen(file, flags) == nullptr)
    return nullptr;
  return std::string_view(file) == "libcublas.so.0" ? &card() : nullptr;
}

void* emulator::find_symbol(void*, const char* name) {
  const std::map<std::string_view, void*> symbols{
      {"cublasCreate_v2", reinterpret_cast<void*>(cublasCreate_v2)},
      {"cublasDestroy_v2", reinterpret_cast<void*>(cublasDestroy_v2)},
      {"cublasSetStream_v2", reinterpret_cast<void*>(cublasSetStream_v2)},
      {"cublasSetWorkspace_v2", reinterpret_cast<void*>(cublasSetWorkspace_v2)},
      {"cublasGetStatusString", reinterpret_cast<void*>(cublasGetStatusString)},
      {"cublasSgemmStridedBatched", reinterpret_cast<void*>(gemm<float>)},
      {"cublasDgemmStridedBatched", reinterpret_cast<void*>(gemm<double>)}};
  return symbols.contains(name) ? symbols.at(name) : nullptr;
}
