// cuBLAS is loaded on first use: linking it would slow every start, and tie the program to machines
// that have it.
#include "blas.hpp"

#include <cublas_v2.h>
#include <dlfcn.h>

#include <array>
#include <utility>

#include "runtime.hpp"

#define ADVEST_QUOTED(text) #text
#define ADVEST_CUBLAS_FILE(version) "libcublas.so." ADVEST_QUOTED(version)

namespace advest::cuda {
namespace {

struct Library {
  void* file = dlopen(ADVEST_CUBLAS_FILE(CUBLAS_VER_MAJOR), RTLD_NOW | RTLD_LOCAL);
  bool complete = file != nullptr;
  decltype(&cublasCreate_v2) create = find<decltype(create)>("cublasCreate_v2");
  decltype(&cublasDestroy_v2) destroy = find<decltype(destroy)>("cublasDestroy_v2");
  decltype(&cublasSetStream_v2) set_stream = find<decltype(set_stream)>("cublasSetStream_v2");
  decltype(&cublasSetWorkspace_v2) set_workspace =
      find<decltype(set_workspace)>("cublasSetWorkspace_v2");
  decltype(&cublasGetStatusString) describe = find<decltype(describe)>("cublasGetStatusString");
  decltype(&cublasSgemmStridedBatched) in_single =
      find<decltype(in_single)>("cublasSgemmStridedBatched");
  decltype(&cublasDgemmStridedBatched) in_double =
      find<decltype(in_double)>("cublasDgemmStridedBatched");

  template <class Function>
  Function find(const char* name) {
    void* const symbol = file == nullptr ? nullptr : dlsym(file, name);
    complete = complete && symbol != nullptr;
    return reinterpret_cast<Function>(symbol);
  }
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

Error checked(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return {};
  return {ErrorCode::device, library().describe(status)};
}

// A handle is tied to one device, and its stream is a setting, so threads do not share one.
struct ThreadHandles {
  std::array<cublasHandle_t, 64> by_device{};
  cublasHandle_t current = nullptr;

  ~ThreadHandles() {
    for (cublasHandle_t handle : by_device) {
      if (handle != nullptr) library().destroy(handle);
    }
  }
};
thread_local ThreadHandles handles;

template <class Real>
auto gemm() {
  return std::get<std::is_same_v<Real, double>>(
      std::pair(library().in_single, library().in_double));
}

}  // namespace

Error load_cublas() {
  int device = 0;
  if (const Error error = check(cudaGetDevice(&device))) return error;
  if (!library().complete) {
    return {ErrorCode::no_device,
            "the wide path needs " ADVEST_CUBLAS_FILE(
                CUBLAS_VER_MAJOR) ", from the CUDA Toolkit, on the library path"};
  }
  if (static_cast<std::size_t>(device) >= handles.by_device.size()) {
    return {ErrorCode::no_device, "the wide path runs only on devices 0 to 63"};
  }
  cublasHandle_t& handle = handles.by_device[static_cast<std::size_t>(device)];
  if (handle == nullptr) {
    cublasHandle_t made = nullptr;
    if (const Error error = checked(library().create(&made))) return error;
    handle = made;
  }
  handles.current = handle;
  return {};
}

Error begin_products(std::span<std::byte> workspace, StreamHandle stream) {
  if (const Error error = load_cublas()) return error;
  // In this order, since setting the stream resets the workspace.
  if (const Error error = checked(library().set_stream(handles.current, stream))) return error;
  return checked(library().set_workspace(handles.current, workspace.data(), workspace.size()));
}

// cuBLAS reads a tile as a column-major matrix whose columns are our rows.
template <class Real>
Error multiply(const RowProduct& product, Columns<Real> tiles, std::size_t count,
               Columns<Real> products) {
  const Real one = 1;
  const Real zero = 0;
  const auto height = static_cast<int>(product.left_count);
  const auto apart = static_cast<long long>(tiles.stride);
  return checked(gemm<Real>()(handles.current, CUBLAS_OP_T, CUBLAS_OP_N, height,
                              static_cast<int>(product.right_count), tile_size, &one,
                              tiles.first + std::size_t{product.left} * tile_stride, tile_stride,
                              apart, tiles.first + std::size_t{product.right} * tile_stride,
                              tile_stride, apart, &zero, products.first + product.offset, height,
                              static_cast<long long>(products.stride), static_cast<int>(count)));
}

template <class Real>
Error multiply(const RowMix& mix, Columns<Real> tiles, std::size_t count) {
  const Real one = 1;
  const Real zero = 0;
  const auto apart = static_cast<long long>(tiles.stride);
  return checked(gemm<Real>()(handles.current, CUBLAS_OP_N,
                              mix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, tile_size,
                              static_cast<int>(mix.to_count), static_cast<int>(mix.from_count),
                              &one, tiles.first + std::size_t{mix.from} * tile_stride, tile_stride,
                              apart, tiles.first + mix.matrix, tile_stride, apart, &zero,
                              tiles.first + std::size_t{mix.to} * tile_stride, tile_stride, apart,
                              static_cast<int>(count)));
}

template Error multiply(const RowProduct&, Columns<float>, std::size_t, Columns<float>);
template Error multiply(const RowProduct&, Columns<double>, std::size_t, Columns<double>);
template Error multiply(const RowMix&, Columns<float>, std::size_t);
template Error multiply(const RowMix&, Columns<double>, std::size_t);

}  // namespace advest::cuda
