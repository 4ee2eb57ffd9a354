// A model whose simulator is a plain function of one point, which compiles in no time.
#pragma once

#include <functional>
#include <random>
#include <utility>
#include <vector>

#include "kernels/cpu/backend.hpp"
#include "kernels/entries.hpp"

namespace advest::testing {

using Values = std::vector<double>;

inline Values normals(std::size_t count, std::uint64_t seed, double mean = 0, double sd = 1) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal(mean, sd);
  Values values(count);
  for (double& value : values) value = normal(random);
  return values;
}

// Outcome c, from the parameters, the latents and the covariates.
using Formula = double (*)(const double* theta, const double* z, const double* x, std::size_t c);

class PlainModel {
 public:
  PlainModel(std::vector<Parameter> parameters, Formula formula, std::size_t latents = 1,
             std::size_t covariates = 0, std::size_t outcomes = 1)
      : parameters_(std::move(parameters)), latents_(latents, Latent::normal), formula_(formula) {
    entries_.in_double.on_cpu.fill(&kernels_);
    info_ = {.parameters = parameters_,
             .density_parameters = parameters_,
             .latents = latents_,
             .outcomes = outcomes,
             .covariates = covariates,
             .own_features = 0,
             .density = Density::none,
             .proposes_start = false,
             .entries = &entries_};
  }
  PlainModel(const PlainModel&) = delete;
  PlainModel& operator=(const PlainModel&) = delete;

  [[nodiscard]] const ModelInfo& info() const { return info_; }

  // The outcomes of n rows, and then the covariates as they are given.
  [[nodiscard]] Values sample(const Values& theta, std::uint32_t n, const Values& covariates = {},
                              std::uint64_t seed = 1) const {
    Values x(info_.outcomes * n);
    x.insert(x.end(), covariates.begin(), covariates.end());
    const Values z = normals(latents_.size() * n, ~seed);
    Values row(info_.covariates);
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t c = 0; c < row.size(); ++c) row[c] = covariates[c * n + i];
      for (std::size_t c = 0; c < info_.outcomes; ++c)
        x[c * n + i] = formula_(theta.data(), &z[i * latents_.size()], row.data(), c);
    }
    return x;
  }

 private:
  // Its slopes are narrow differences, which are as blind to a jump as derivatives are.
  static bool simulate(const void* context, const double* given, const Block<double>& block) {
    const auto& self = *static_cast<const PlainModel*>(context);
    const std::size_t p = self.parameters_.size();
    std::array<double, parameter_count_max> theta{};
    std::array<double, latent_count_max> z{};
    std::array<double, column_count_max> x{};
    std::copy_n(given, p, theta.begin());
    for (std::uint32_t i = 0; i < padded_count(block.count); ++i) {
      for (std::size_t l = 0; l < self.latents_.size(); ++l) z[l] = block.latents[l][i];
      for (std::size_t l = 0; l < self.info_.covariates; ++l) x[l] = block.covariates[l][i];
      for (std::size_t c = 0; c < self.info_.outcomes; ++c) {
        const double y = block.outcomes[c][i] = self.formula_(theta.data(), z.data(), x.data(), c);
        for (std::size_t j = 0; j < p && block.slopes; ++j) {
          theta[j] += 1e-7 * (given[j] == 0 ? 1 : std::abs(given[j]));
          block.slopes[c * p + j][i] =
              (self.formula_(theta.data(), z.data(), x.data(), c) - y) / (theta[j] - given[j]);
          theta[j] = given[j];
        }
      }
    }
    return true;
  }

  std::vector<Parameter> parameters_;
  std::vector<Latent> latents_;
  Formula formula_;
  cpu::ModelKernels<double> kernels_{{this, simulate}, nullptr, nullptr};
  // It proposes zeros, and a parameter that cannot be 0 starts at its neutral value.
  ModelEntries entries_{[](const DataSummary&, double*) {}, false, true};
  ModelInfo info_{};
};

// One fit by `adapted`, with all its results.
struct AdaptedFit {
  Report report;
  Misfit misfit;
  Findings findings;
  Values estimates;
  Values errors;
  Values intervals;
  Values other_roots;
  Error error;

  AdaptedFit(const ModelInfo& model, const Values& x, Batch<double> batch = {},
             cpu::InstructionSet widest = cpu::InstructionSet::avx512, std::size_t threads = 1) {
    batch.problem.model = &model;
    if (!is_adaptive(batch.options.method)) batch.options.method = Method::adapted;
    batch.weighted = !batch.weights.empty();
    batch.n = static_cast<std::uint32_t>(x.size() / model.columns());
    batch.x = x;
    estimates = errors = Values(batch.free_count());
    intervals.resize(2 * errors.size());
    other_roots.resize(Findings::other_root_count_max * errors.size());
    cpu::Backend backend(threads, widest);
    // It is full of NaNs, which show any value that is read before it is written.
    std::vector workspace(backend.workspace_size(batch).useful, std::byte{0xFF});
    error = backend.fit(batch,
                        {.reports = {&report, 1},
                         .estimates = estimates,
                         .standard_errors = errors,
                         .misfits = {&misfit, 1},
                         .intervals = intervals,
                         .findings = {&findings, 1},
                         .other_roots = other_roots},
                        workspace);
  }

  [[nodiscard]] std::string_view status() const {
    return error ? error.message : name(report.status);
  }
};

}  // namespace advest::testing
