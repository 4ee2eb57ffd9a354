#include "blas.hpp"

#include <cblas.h>

#include <cstdlib>
#include <utility>

extern "C" void gotoblas_init();  // OpenBLAS's own constructor, which does nothing a second time.

namespace advest::cpu {
namespace {

// Left alone, OpenBLAS would start a thread for each processor, to compete with the pool's. It
// reads the variable only as it starts, and NumPy's copy and our children must not inherit it.
[[gnu::constructor(101)]] void start_openblas() {
  const char* const variable = "OPENBLAS_NUM_THREADS";
  const bool added = std::getenv(variable) == nullptr && setenv(variable, "1", 0) == 0;
  gotoblas_init();
  openblas_set_num_threads(1);
  if (added) unsetenv(variable);
}

template <class Real>
constexpr auto gemm = std::get<std::is_same_v<Real, double>>(std::pair(&cblas_sgemm, &cblas_dgemm));
template <class Real>
constexpr auto syrk = std::get<std::is_same_v<Real, double>>(std::pair(&cblas_ssyrk, &cblas_dsyrk));

}  // namespace

const char* blas_kernels() { return openblas_get_corename(); }

template <class Real>
void multiply(const RowProduct& product, const Real* values, std::uint32_t count, Real* products) {
  const auto height = static_cast<blasint>(product.left_count);
  const auto depth = static_cast<blasint>(count);
  const Real* const left = values + std::size_t{product.left} * tile_stride;
  // syrk does half the arithmetic, but has no fast way with a small matrix.
  if (product.symmetric() && height >= 48) {
    syrk<Real>(CblasColMajor, CblasUpper, CblasTrans, height, depth, 1, left, tile_stride, 0,
               products + product.offset, height);
  } else {
    gemm<Real>(CblasColMajor, CblasTrans, CblasNoTrans, height,
               static_cast<blasint>(product.right_count), depth, 1, left, tile_stride,
               values + std::size_t{product.right} * tile_stride, tile_stride, 0,
               products + product.offset, height);
  }
}

template <class Real>
void multiply(const RowMix& mix, Real* values, std::uint32_t count) {
  gemm<Real>(CblasColMajor, CblasNoTrans, mix.transposed ? CblasTrans : CblasNoTrans,
             static_cast<blasint>(count), static_cast<blasint>(mix.to_count),
             static_cast<blasint>(mix.from_count), 1, values + std::size_t{mix.from} * tile_stride,
             tile_stride, values + mix.matrix, tile_stride, 0,
             values + std::size_t{mix.to} * tile_stride, tile_stride);
}

template void multiply(const RowProduct&, const float*, std::uint32_t, float*);
template void multiply(const RowProduct&, const double*, std::uint32_t, double*);
template void multiply(const RowMix&, float*, std::uint32_t);
template void multiply(const RowMix&, double*, std::uint32_t);

}  // namespace advest::cpu
