#include "tests/support/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "tests/support/checks.hpp"

namespace advest::testing {
namespace {

using Rows = std::vector<Numbers>;

long double softplus(long double t) { return std::log1p(std::exp(t)); }

long double slope(const auto& f, long double at, long double step = 1e-6L) {
  return (f(at + step) - f(at - step)) / (2 * step);
}

Numbers with(Numbers values, std::size_t index, long double value) {
  values[index] = value;
  return values;
}

Numbers mean_of(const Rows& rows) {
  Numbers mean(rows[0].size());
  for (const Numbers& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) mean[i] += row[i] / rows.size();
  }
  return mean;
}

long double inner(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0L);
}

// Gauss-Jordan elimination with partial pivoting.
Rows inverse(Rows a) {
  const std::size_t size = a.size();
  for (std::size_t i = 0; i < size; ++i) {
    a[i].resize(2 * size);
    a[i][size + i] = 1;
  }
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t r = i + 1; r < size; ++r) {
      if (std::abs(a[r][i]) > std::abs(a[i][i])) std::swap(a[i], a[r]);
    }
    for (std::size_t r = 0; r < size; ++r) {
      const long double factor = r == i ? 1 - 1 / a[i][i] : a[r][i] / a[i][i];
      for (std::size_t c = 0; c < 2 * size; ++c) a[r][c] -= factor * a[i][c];
    }
  }
  for (Numbers& row : a) row.erase(row.begin(), row.begin() + static_cast<long>(size));
  return a;
}

class Equations {
 public:
  Equations(const PlainProblem& problem, const Batch<double>& batch)
      : problem_(problem), batch_(batch), model_(*batch.problem.model), k_(batch.feature_count()) {}

  // The terms at beta = (psi, theta), as independent samples of independent units.
  [[nodiscard]] std::vector<Rows> terms(const Numbers& beta) const {
    std::vector<Rows> samples(1);
    for (std::size_t i = 0; i < batch_.n; ++i) samples[0].push_back(real_term(beta, i));
    const bool two = batch_.options.scheme == Scheme::two_sample;
    for (int sample = 0; sample < (two ? 2 : 1); ++sample) {
      Rows rows;
      for (std::size_t j = 0; j < batch_.m; ++j) {
        Numbers& term = rows.emplace_back(fake_term(beta, sample == 0 ? batch_.z : batch_.z2, j));
        for (std::size_t i = 0; i < term.size(); ++i) {
          if (two && (i < k_) != (sample == 0)) term[i] = 0;
          if (model_.covariates > 0) samples[0][j % samples[0].size()][i] += term[i] / lambda();
        }
      }
      if (model_.covariates == 0) samples.push_back(rows);
    }
    return samples;
  }

  [[nodiscard]] Numbers values(const Numbers& beta) const {
    Numbers sum(beta.size());
    for (const Rows& sample : terms(beta)) {
      std::ranges::transform(sum, mean_of(sample), sum.begin(), std::plus{});
    }
    return sum;
  }

  [[nodiscard]] Rows jacobian(const Numbers& beta) const {
    constexpr long double step = 1e-5L;
    Rows result(beta.size());
    for (std::size_t j = 0; j < beta.size(); ++j) {
      const Numbers above = values(with(beta, j, beta[j] + step));
      const Numbers below = values(with(beta, j, beta[j] - step));
      for (std::size_t i = 0; i < beta.size(); ++i) {
        result[i].push_back((above[i] - below[i]) / (2 * step));
      }
      // A feature that is 0 everywhere has no equation, so its coefficient must stay at 0.
      if (j < k_ && result[j][j] == 0) result[j][j] = 1;
    }
    return result;
  }

 private:
  [[nodiscard]] long double lambda() const { return static_cast<long double>(batch_.m) / batch_.n; }

  [[nodiscard]] Numbers with_covariates(Numbers values, std::size_t row) const {
    for (std::size_t c = model_.outcomes; c < model_.columns(); ++c) {
      values.push_back(batch_.x[c * batch_.n + row]);
    }
    return values;
  }

  [[nodiscard]] Numbers loss_gradient(const Numbers& beta, Numbers phi, bool real) const {
    const auto loss = [&](long double d) { return plain_loss(batch_.options, real, lambda(), d); };
    const long double derivative = slope(loss, inner(phi, beta));
    for (long double& feature : phi) feature *= derivative;
    phi.resize(beta.size());
    return phi;
  }

  [[nodiscard]] Numbers real_term(const Numbers& beta, std::size_t row) const {
    Numbers columns;
    for (std::size_t c = 0; c < model_.columns(); ++c)
      columns.push_back(batch_.x[c * batch_.n + row]);
    return loss_gradient(beta, problem_.features(columns), true);
  }

  [[nodiscard]] Numbers fake_term(const Numbers& beta, std::span<const double> z,
                                  std::size_t j) const {
    Numbers latents;
    for (std::size_t c = 0; c < model_.latents.size(); ++c) latents.push_back(z[c * batch_.m + j]);
    const std::size_t row = j % batch_.n;
    const auto features = [&](const Numbers& theta) {
      return problem_.features(
          with_covariates(problem_.generate(theta, with_covariates(latents, row)), row));
    };
    const Numbers theta(beta.begin() + static_cast<long>(k_), beta.end());
    Numbers term = loss_gradient(beta, features(theta), false);
    const long double scaling =
        plain_scaling(batch_.options.divergence, inner(features(theta), beta));
    for (std::size_t l = 0; l < theta.size(); ++l) {
      const auto logit = [&](long double t) { return inner(features(with(theta, l, t)), beta); };
      term[k_ + l] = -scaling * slope(logit, theta[l]);
    }
    return term;
  }

  const PlainProblem& problem_;
  const Batch<double>& batch_;
  const ModelInfo& model_;
  std::size_t k_;
};

// Of the two estimates whose rows of the inverse Jacobian are `a` and `b`.
long double sandwich(const std::vector<Rows>& samples, const Numbers& a, const Numbers& b) {
  long double covariance = 0;
  for (const Rows& sample : samples) {
    const Numbers mean = mean_of(sample);
    for (const Numbers& term : sample) {
      covariance += (inner(a, term) - inner(a, mean)) * (inner(b, term) - inner(b, mean)) /
                    sample.size() / sample.size();
    }
  }
  return covariance;
}

}  // namespace

long double plain_loss(const Options& options, bool real, long double lambda, long double logit) {
  if (options.method == Method::age) {
    return real ? softplus(std::log(lambda) - logit) : lambda * softplus(logit - std::log(lambda));
  }
  switch (options.divergence) {
    case Divergence::kl:
      return real ? -logit : std::exp(logit);
    case Divergence::reverse_kl:
      return real ? std::exp(-logit) : logit;
    case Divergence::js:
      return softplus(real ? -logit : logit);
    default:
      return std::exp((real ? -logit : logit) / 2);
  }
}

long double plain_scaling(Divergence divergence, long double logit) {
  switch (divergence) {
    case Divergence::kl:
      return std::exp(logit);
    case Divergence::reverse_kl:
      return 1;
    case Divergence::js:
      return 1 / (1 + std::exp(-logit));
    default:
      return std::exp(logit / 2) / 2;
  }
}

void check_against_definition(const PlainProblem& problem, const Batch<double>& batch,
                              const std::vector<Target>& where) {
  const Fits first = fit(portable_cpu, batch);
  REQUIRE(first.reports[0].status == Status::converged);
  Numbers beta(first.discriminators.begin(), first.discriminators.end());
  beta.insert(beta.end(), first.estimates.begin(), first.estimates.end());
  const Equations equations(problem, batch);
  const Rows influence = inverse(equations.jacobian(beta));
  const Numbers residual = equations.values(beta);
  const std::vector<Rows> terms = equations.terms(beta);
  const std::size_t k = first.discriminators.size();
  const std::size_t p = first.estimates.size();

  for (const Target target : where) {
    INFO(target.label());
    const Fits fits = fit(target, batch);
    REQUIRE(fits.reports[0].status == Status::converged);
    for (std::size_t i = 0; i < k + p; ++i) {
      const long double root = beta[i] - inner(influence[i], residual);
      CHECK_NEAR(i < k ? fits.discriminators[i] : fits.estimates[i - k], root, 1e-8);
    }
    for (std::size_t i = 0; i < p; ++i) {
      for (std::size_t j = 0; j < p; ++j) {
        CHECK_NEAR(fits.covariances[i * p + j], sandwich(terms, influence[k + i], influence[k + j]),
                   1e-5 * fits.standard_errors[i] * fits.standard_errors[j]);
      }
    }
  }
}

}  // namespace advest::testing
