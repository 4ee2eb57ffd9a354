// Runs the library's calls on host vectors, on every back end that this program can reach.
#pragma once

#include <doctest/doctest.h>

#include <advest/advest.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace advest {

doctest::String toString(Status status);  // NOLINT(readability-identifier-naming)

}  // namespace advest

namespace advest::testing {

struct Target {
  bool on_gpu = false;
  cpu::InstructionSet instruction_set = cpu::InstructionSet::baseline;
  Path path = Path::exact;  // For a batch that chooses none.

  [[nodiscard]] std::string label() const {
    return std::string(on_gpu ? "cuda" : name(instruction_set)) +
           (path == Path::wide ? ", wide" : "");
  }
};

inline constexpr Target portable_cpu{};
inline constexpr Target gpu{.on_gpu = true};

bool has_gpu();                 // A real one, or the emulated one.
std::vector<Target> targets();  // Each instruction set, the CPU's wide path, and the GPU.
std::vector<Target> wide_targets();
std::vector<Target> cpu_targets();
std::vector<Options> every_estimator();
std::string label(const Options& options);

struct Fits {
  std::vector<Report> reports;
  std::vector<double> estimates;
  std::vector<double> standard_errors;
  std::vector<double> covariances;
  std::vector<double> discriminators;
  std::vector<double> gradients;
  std::vector<Misfit> misfits;
  std::vector<double> intervals;
  std::vector<Findings> findings;

  template <class Real>
  explicit Fits(const Batch<Real>& batch)
      : reports(batch.count),
        estimates(batch.count * batch.estimate_count()),
        standard_errors(estimates.size()),
        covariances(estimates.size() * batch.estimate_count()) {
    if (is_adaptive(batch.options.method)) {
      intervals.resize(2 * estimates.size());
      findings.resize(batch.count);
    } else {
      discriminators.resize(batch.count * batch.discriminator_size());
      gradients.resize(batch.count * batch.free_count());
    }
    if (!findings.empty() || batch.options.goal != Goal::estimate) misfits.resize(batch.count);
  }

  Results results() {
    return {reports, estimates, standard_errors, covariances, discriminators, gradients,
            {},      {},        misfits,         {},          intervals,      findings};
  }
};

template <class Real>
Fits fit(Target target, Batch<Real> batch);

// `x` gives the covariates, if the model has any.
template <class Real>
std::vector<Real> draw(Target target, const ModelInfo& model, const std::vector<double>& parameters,
                       std::uint32_t n, std::uint32_t count = 1, std::vector<Real> x = {});

template <class Real>
std::vector<Real> draw(Target target, std::string_view model, const std::vector<double>& parameters,
                       std::uint32_t n, std::uint32_t count = 1) {
  return draw<Real>(target, *find_model(model), parameters, n, count);
}

// From the standard library's generator, so independent of advest's.
std::vector<double> normal_sample(std::size_t size, unsigned seed, double mean = 0, double sd = 1);

// From pair_model, at a = 0.5 and s = 1.5.
std::vector<double> sample_of_pair(std::uint32_t n);

template <class Real>
std::vector<Real> converted(const std::vector<double>& values) {
  return {values.begin(), values.end()};
}

}  // namespace advest::testing
