// The whole of `fit`: the estimate, its errors and intervals, and the test of fit.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/base/text_table.hpp"
#include "host/data/data.hpp"
#include "host/fit/estimate.hpp"
#include "host/types/results.hpp"

namespace advest {

// The data and latents that a request names, read and checked. The task points into the other
// members, so this cannot be copied.
struct FitInputs {
  std::vector<std::string> column_names;  // The outcomes', then the covariates'.
  Selected data;
  RealSample z;
  RealSample z2;
  Task task;

  // Every refusal is a BadInput.
  FitInputs(const UserRequest& request, const ModelInfo& model);
  FitInputs(const FitInputs&) = delete;
  FitInputs& operator=(const FitInputs&) = delete;
};

FitResult fit_data(const UserRequest& request, const ModelInfo& model);

// As much of an earlier fit as is needed to set its data beside its model, without fitting again.
FitResult restore_fit(const UserRequest& request, const ModelInfo& model,
                      std::span<const double> estimates);

// What is left of the context's resources for each stage, once the data are counted.
struct FitBudget {
  Resources fits;
  Resources bootstrap;
};

// Throws BadOption if any stage would lack memory, and names a size that serves them all.
FitBudget divide_budget(const UserRequest& request, const FitInputs& inputs);

Specification for_resamples(const UserRequest& request, const Task& task);

// Refits resamples of the data, each with fresh latents, starting from `found`.
Bootstrap run_bootstrap(const UserRequest& request, const FitInputs& inputs, const Estimate& found,
                        const Resources& resources);

// Sets the result's p-values, and the notes on them. `memory` is in bytes.
void test_fit(FitResult& result, Fitter& fitter, const UserRequest& request, const Estimate& found,
              std::size_t memory);

// `source` names the data.
std::string heading_of(const FitResult& result, const Estimate& found, std::string_view source);

// On other roots, rows that were left out, rounding, outliers and failure.
void add_notes(FitResult& result, const Estimate& found);

// For parameters that cannot be estimated.
std::string standing_note(Standing standing, std::span<const std::string> parameters);

// A row for each parameter: the name, the estimate, the error, the interval's ends and any remark.
page::Table parameter_table(const FitResult& result);

// Such as "1", "x^2" or "step2(food) * income", in the order of the discriminator's coefficients.
std::vector<std::string> feature_names(const ProblemInfo& problem, Method method,
                                       std::span<const std::string> columns);

}  // namespace advest
