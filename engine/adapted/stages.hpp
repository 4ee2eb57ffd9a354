// All that the estimator needs of a back end. It leaves the loops over a block's points to these
// stages, so one thread of a GPU's warp can lead while the others do their work.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../model/black_box.hpp"
#include "design.hpp"
#include "draws.hpp"
#include "filter.hpp"
#include "routine.hpp"
#include "sums.hpp"
#include "transfers.hpp"

namespace advest::adapted {

// In the order of Stages, up to its products. D is a pack in double precision, and F in single.
template <class D, class F>
using StagesOf =
    RoutineList<draw_block<D>, find_masses<F>, move_along<D>, find_curves<D, F>, sum_copies<F>,
                sum_moved<D, F>, expand<F>, sum_squares<F>, find_distances<F>, combine<F>,
                sum_ordinary<D>, centre_ordinary<D>, sort_copies<D>, copy_columns<D>, clear_sums<D>,
                add_folded<F>, add_sums<F, double>, add_sums<F, float>, find_row_means<F>,
                eliminate_below<ByHolders<D>>, decorrelate_rows<ByHolders<D>>>;

struct Stages {
  Routine<void(DrawRequest, Columns<double> latents)> draw_block;
  Routine<void(MassRequest, float* masses)> find_masses;
  Routine<void(Block<double>, Tangents, Columns<double> moved)> move_along;
  Routine<void(CurveBlock)> find_curves;
  Routine<void(FeatureBlock, Columns<float> terms, Columns<float> features)> sum_copies;
  Routine<void(MovedBlock, Columns<const float> base_terms, Columns<float> terms,
               Columns<float> features)>
      sum_moved;
  Routine<void(FeatureBlock, Columns<const float> centres, float* roots, Columns<float> features)>
      expand;
  Routine<void(FeatureBlock, Columns<float> centres)> sum_squares;
  Routine<void(FeatureBlock, Columns<float> earlier, Columns<float> distances)> find_distances;
  Routine<void(Mix, Columns<const float>, std::uint32_t count, Columns<float> combined)> combine;
  Routine<void(Outcome, double* values, double* marks, std::uint32_t copies, double* sums,
               double* counts)>
      sum_ordinary;
  Routine<void(double* values, const double* marks, std::uint32_t copies, const double* means)>
      centre_ordinary;
  Routine<void(double* values, std::uint32_t copies)> sort_copies;
  Routine<void(ColumnCopy)> copy_columns;
  Routine<void(double* sums, std::size_t count)> clear_sums;
  Routine<void(const float* groups, std::size_t count, double* totals)> add_folded;
  Routine<void(const float* values, std::size_t count, double* totals)> add_sums;
  Routine<void(const float* values, std::size_t count, float* totals)> add_row_sums;
  Routine<void(RowShares, const float* sums, const float* less, float* means)> find_row_means;
  Routine<void(Dense*, std::size_t row)> eliminate_below;
  Routine<void(const Dense* factor, double* rows, std::size_t columns)> decorrelate_rows;

  Routine<void(const RowProduct&, const float* values, std::uint32_t count, float* products)>
      multiply;

  // Only a series needs these.
  Routine<void(FilterBlock)> run_filter{};
  Routine<void(History, Columns<const float> past, std::uint32_t count, Columns<float> curves)>
      find_summary_curves{};
};

// One thread's part of some work.
using ThreadTask = void (*)(const void* work, std::uint32_t thread);

struct Machine {
  Stages stages;
  const void* context;  // Each of the rest is given it.
  Routine<bool(const void*, const double* theta, const Block<double>&)> simulate;
  Routine<void(const void*, const Tile<double>&)> find_own_features;
  Routine<void(const void*, const DataSummary&, double* theta)> propose;
  Routine<void(const void*, double* values, std::size_t count)> sort;

  // A GPU has none of these.
  BlackBox black_box{};  // In the place of `simulate`, if the plan has whole samples.
  bool (*stopped)(const void*) = nullptr;
  // Runs the task for each thread below `count`. A plan with one thread never needs it.
  void (*share)(const void*, std::uint32_t count, ThreadTask, const void* work) = nullptr;
};

}  // namespace advest::adapted
