// A block of a model's points in double precision, for host code that only has to run the model.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/cpu/kernels.hpp"

namespace advest {

class Points {
 public:
  static constexpr std::uint32_t capacity = tile_size;

  Points(const ModelInfo& model, cpu::InstructionSet instruction_set)
      : model_(model),
        kernels_(cpu::Kernels<double>::of(model, instruction_set)),
        values_((model.latents.size() + model.columns() + 1 +
                 model.outcomes * model.parameters.size()) *
                capacity) {}

  double* latent(std::size_t c) { return &values_[c * capacity]; }
  // The outcomes, and then the covariates.
  double* column(std::size_t c) { return latent(model_.latents.size() + c); }
  double* slope(std::size_t outcome, std::size_t parameter) {
    return column(model_.columns() + 1 + outcome * model_.parameters.size() + parameter);
  }

  void draw_latents(const cpu::DrawPosition& position) {
    kernels_.common.draw_latents(position, model_.latents, capacity, {latent(0), capacity});
  }

  // Sets the first `count` outcomes, and their slopes if wanted. They are NaN if the simulator
  // fails.
  void simulate(const double* theta, bool with_slopes = false, std::uint32_t count = capacity) {
    Block<double> wanted = block(count);
    if (with_slopes) wanted.slopes = {slope(0, 0), capacity};
    if (kernels_.model.simulator(theta, wanted)) return;
    std::fill(column(0), column(model_.outcomes), not_a_number);
  }

  // Of the columns as they stand. The model has a normalised density.
  const double* log_densities(const double* theta) {
    kernels_.model.log_density(theta, block(capacity), column(model_.columns()));
    return column(model_.columns());
  }

 private:
  Block<double> block(std::uint32_t count) {
    return {
        count, {latent(0), capacity}, {column(model_.outcomes), capacity}, {column(0), capacity}};
  }

  const ModelInfo& model_;
  cpu::Kernels<double> kernels_;
  std::vector<double> values_;
};

}  // namespace advest
