// Saved models that a test writes by hand, with their plain evaluation in long double.
#pragma once

#include <string>
#include <vector>

#include "kernels/cpu/kernels.hpp"

namespace advest::testing {

class WrittenGraph {
 public:
  std::size_t parameters;
  std::size_t latents;
  std::size_t covariates = 0;
  std::vector<int> results{};

  WrittenGraph(std::size_t parameter_count, std::size_t latent_count)
      : parameters(parameter_count), latents(latent_count) {}

  // An input with its index, or an operation with its operands.
  int operator()(const std::string& kind, std::vector<int> operands);
  int constant(double value);
  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }

  [[nodiscard]] std::string json() const;
  [[nodiscard]] const ModelInfo& load() const;

  // Of every node, by the C library. `inputs` are the latents and then the covariates.
  [[nodiscard]] std::vector<long double> values(const std::vector<long double>& theta,
                                                const std::vector<double>& inputs) const;

 private:
  struct Node {
    std::string kind;
    std::vector<int> operands;
    double value;
  };
  std::vector<Node> nodes_;
};

// What a simulator gives for some points, each of which has the latents and then the covariates.
template <class Real>
struct Simulated {
  static constexpr Real untouched = -777;
  using Points = std::vector<std::vector<double>>;

  std::size_t stride;
  std::vector<Real> inputs{}, weights{}, outcomes{}, slopes{}, curvature{};
  bool succeeded = false;

  // If `weighted`, outcome c at point i has the weight weight(c, i).
  Simulated(const ModelInfo& model, cpu::InstructionSet instruction_set,
            const std::vector<double>& theta, const Points& points, int order,
            bool weighted = false)
      : stride(padded_count(static_cast<std::uint32_t>(points.size())) + 16) {
    const std::size_t state = model.series ? model.series->state.size() : 0;
    const std::size_t d = model.outcomes + state;
    for (std::size_t c = 0; c < points[0].size(); ++c) {
      for (std::size_t i = 0; i < stride; ++i)
        inputs.push_back(static_cast<Real>(points[std::min(i, points.size() - 1)][c]));
    }
    for (std::size_t i = 0; weighted && i < d * stride; ++i)
      weights.push_back(weight(i / stride, i % stride));
    outcomes.assign(d * stride, untouched);
    slopes.assign(order > 0 ? d * theta.size() * stride : 0, untouched);
    curvature.assign(order > 1 ? d * triangle(theta.size()) * stride : 0, untouched);
    const auto columns = [&](std::vector<Real>& values) {
      return Columns<Real>{values.empty() ? nullptr : values.data(), stride};
    };
    succeeded =
        cpu::Kernels<Real>::of(model, instruction_set)
            .model.simulator(theta.data(), {static_cast<std::uint32_t>(points.size()),
                                            columns(inputs),
                                            {columns(inputs)[model.latents.size() + state], stride},
                                            columns(outcomes),
                                            columns(slopes),
                                            columns(curvature),
                                            columns(weights)});
  }

  static Real weight(std::size_t c, std::size_t i) { return static_cast<Real>((c + i) % 5) - 1.5F; }
};

// Those that this machine runs.
std::vector<cpu::InstructionSet> instruction_sets();

}  // namespace advest::testing
