// One thread's part in a pass: weighted points, then outcomes, features, terms and sums.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "../../engine/math/arena.hpp"
#include "../../engine/pass/sample.hpp"
#include "../../engine/solve/fit.hpp"
#include "blas.hpp"
#include "kernels.hpp"
#include "pool.hpp"
#include "row_accumulator.hpp"

namespace advest::cpu {

// A sample's pieces from `first` up to `end`. Where it `sums_by_rows`, a piece has every copy.
struct Slice {
  std::uint32_t first;
  std::uint32_t end;
};

template <class Real>
class Accumulator {
 public:
  struct Buffers {
    std::span<Real> tile;
    std::span<Real> running;     // Sums in registers, between tiles. Or one tile's products.
    std::span<double> products;  // Those of a slice.
    std::span<CellTally> cells;  // Of the grid that draws are compressed by.
    typename RowAccumulator<Real>::Buffers rows;

    static Buffers carve(Arena& arena, const FitPlan& plan);
  };

  // Once `pool` has been stopped, its sums are of no use.
  Accumulator(const FitPlan& plan, Kernels<Real> kernels, const Pool& pool, Buffers buffers);

  // Writes the slice's `plan.sum_count()` sums. They are NaN if the simulator failed.
  void sum(const Sweep& sweep, const FitView& fit, const Samples<Real>& samples, Slice slice,
           double* sums);

  // Writes each bin's moments of a slice of draws.
  void sum_bins(const Grid& grid, const Sample<Real>& sample, Slice slice, double* moments);

  // The rows of one piece, where sums are products. They last until the next call.
  const Tile<Real>& evaluate(const Sweep& sweep, const FitView& fit, const Samples<Real>& samples,
                             Piece piece);

  // The stages of evaluate_tile.
  void load(const Sweep& sweep);
  void simulate(int order);
  void run_formulas(const Sweep& sweep) { kernels_.model.run_formulas(sweep, tile_); }
  void run(Stage stage, const Sweep& sweep) { kernels_.common.run_stage(stage, sweep, tile_); }
  void mix(const RowMix& rows) {
    multiply(rows, tile_.values, padded_count(tile_.count), kernels_.instruction_set);
  }

 private:
  void sum_in_registers(const Sweep& sweep, Slice slice, double* sums);
  void sum_by_products(const Sweep& sweep, Slice slice, double* sums);
  void sum_by_rows(const Sweep& sweep, Slice slice, double* sums);
  void evaluate_variance_by_rows();
  void evaluate_by_strips(Sweep sweep);
  [[nodiscard]] const Sample<Real>& sample_of(const Sweep& sweep) const {
    return (*samples_)[static_cast<std::size_t>(sweep.role)];
  }
  Columns<const Real> fetch(const Sample<Real>& sample, Piece piece, bool real);

  const FitPlan& plan_;
  Kernels<Real> kernels_;
  const Pool& pool_;
  Buffers buffers_;
  std::size_t features_index_;
  Tile<Real> tile_;
  const Samples<Real>* samples_ = nullptr;
  Piece piece_{};
  bool failed_ = false;
};

}  // namespace advest::cpu
