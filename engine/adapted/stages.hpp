// All that the estimator needs of a back end. It leaves every loop over a block's points to these
// stages, so one thread of a CUDA block could lead while the block does their work.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../model/black_box.hpp"
#include "design.hpp"
#include "draws.hpp"
#include "filter.hpp"
#include "sums.hpp"

namespace advest::adapted {

struct Stages {
  void (*draw_block)(DrawRequest, Columns<double> latents);
  void (*move_along)(Block<double>, const Plan&, const double* change, Columns<double> moved);
  void (*find_curves)(CurveBlock);
  void (*sum_copies)(FeatureBlock, Columns<float> terms, Columns<float> features);
  void (*sum_moved)(MovedBlock, Columns<const float> base_terms, Columns<float> terms,
                    Columns<float> features);
  void (*expand)(FeatureBlock, Columns<const float> centres, const float* scales,
                 Columns<float> features);
  void (*find_distances)(FeatureBlock, Columns<float> earlier, Columns<float> distances);
  void (*combine)(Mix, Columns<const float>, std::uint32_t count, Columns<float> combined);
  void (*sum_ordinary)(Outcome, double* values, double* marks, std::uint32_t copies, double* sums,
                       double* counts);
  void (*centre_ordinary)(double* values, const double* marks, std::uint32_t copies,
                          const double* means);
  void (*sort_copies)(double* values, std::uint32_t copies);
  void (*run_filter)(FilterBlock);
  void (*find_summary_curves)(History, Columns<const float> past, std::uint32_t count,
                              Columns<float> curves);
  void (*add)(const float* values, std::size_t count, double* totals);
  void (*multiply)(const RowProduct&, const float* values, std::uint32_t count, float* products);
};

// One thread's part of some work.
using ThreadTask = void (*)(const void* work, std::uint32_t thread);

struct Machine {
  Stages stages;
  Simulator<double> simulator;
  BlackBox black_box;                                // In its place, if the plan has whole samples.
  void (*run_formulas)(Sweep, const Tile<double>&);  // For the model's own features.
  void (*propose)(const void* context, const DataSummary&, double* theta);
  void (*sort)(const void* context, double* values, std::size_t count);
  const void* context;
  bool (*stopped)(const void* context);
  // Runs the task for each thread below `count`. A plan with one thread never needs it.
  void (*share)(const void* context, std::uint32_t count, ThreadTask, const void* work) = nullptr;
};

}  // namespace advest::adapted
