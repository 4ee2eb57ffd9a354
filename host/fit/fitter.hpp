// Runs single fits on the CPU, always with exact sums over every point.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "host/request/specification.hpp"

namespace advest {

// One fit's results. Parameters that were held have their values, and NaN for their errors.
struct Attempt {
  Report report{};
  std::vector<double> theta;
  std::vector<double> covariance;                 // p * p
  std::vector<double> psi{};                      // The discriminator.
  std::vector<double> gradient{};                 // h, for the parameters that are not held.
  std::vector<std::vector<double>> influences{};  // By parameter, if they were asked for.
  Misfit misfit{};

  // These are from `adapted` alone.
  std::vector<double> intervals{};  // 2 * p
  Findings findings{};
  std::vector<std::vector<double>> other_roots{};

  [[nodiscard]] bool converged() const { return report.status == Status::converged; }
  [[nodiscard]] double error(std::size_t j) const;
};

// A specification with its samples, which must outlive it.
struct Task : Specification {
  const RealSample* sample = nullptr;
  std::uint64_t seed = 1;
  std::span<const double> z{};  // The user's own latents. If it is empty, they are drawn.
  std::span<const double> z2{};
  bool wants_influences = false;
  std::span<const std::uint32_t> clusters{};  // For `adapted`.
  // Where the model places the features, so that all fits of this task share them. It may be empty.
  std::vector<double> placed_at{};

  [[nodiscard]] bool is_adapted() const { return is_adaptive(options.method); }

  // The same data and model, for AGE with the default options and no network, from `theta`.
  [[nodiscard]] Task with_goal(Goal goal, std::vector<double> theta) const;
  // The same data and model, for `adapted` with its defaults, from `theta`.
  [[nodiscard]] Task by_default(std::vector<double> theta) const;

  // The same task on other rows, with about `size` drawn latents.
  [[nodiscard]] Task on(const RealSample& rows, std::size_t size) const;
};

// At most `rows_max` of the rows, from all over the sample.
RealSample thinned(const RealSample& sample, std::size_t rows_max);

// In bytes.
std::size_t least_workspace(const Task& task);

class Fitter {
 public:
  // The budget is for a fit's workspace alone, which is held only while the fit runs.
  explicit Fitter(const Resources& resources);

  Attempt run(const Task& task);
  [[nodiscard]] cpu::InstructionSet instruction_set() const { return backend_.instruction_set(); }

  // In all the fits so far.
  [[nodiscard]] std::size_t simulator_calls() const { return simulator_calls_; }

 private:
  template <class Real>
  void fit(const Task& task, std::span<const Real> x, std::span<const Real> z,
           std::span<const Real> z2, const Results& results);

  cpu::Backend backend_;
  std::size_t budget_;
  std::size_t simulator_calls_ = 0;
};

}  // namespace advest
