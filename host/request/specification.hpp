// The one description of a fit, which `fit` and a study's cells share, and how a request becomes
// it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "host/request/request.hpp"

namespace advest {

// The AGE fit, on the same samples, whose estimate is the pilot of local-gan or one-step.
struct PilotFit {
  Options options;
  std::vector<double> start;
};

// All that defines a fit, except its samples.
struct Specification {
  ProblemInfo problem{};
  Options options{};
  std::uint32_t n = 0;
  std::uint32_t m = 0;  // With 0, `adapted` chooses.
  // NaN where no value is known yet. It also holds a pilot that is given, and any held values.
  std::vector<double> start{};
  std::uint64_t held = 0;  // A bit for each parameter that stays at its start.
  std::optional<PilotFit> pilot{};
  Path path = Path::automatic;
  Precision precision = Precision::double_;
  bool weighted = false;
  std::uint64_t gaps = 0;  // A bit for each outcome that is missing in some rows.

  [[nodiscard]] std::span<const Parameter> parameters() const {
    return problem.parameters(options.method);
  }
  [[nodiscard]] bool is_held(std::size_t j) const { return (held >> j & 1) != 0; }
  // The positions of the parameters that are not held.
  [[nodiscard]] std::vector<std::size_t> free_parameters() const;
  [[nodiscard]] bool has_network() const { return problem.has_network(options.method); }
  // Whether the default method places its features, or its pilot's.
  [[nodiscard]] bool places_by_model() const {
    return (uses_features(options.method) || pilot) && problem.plan().by_model();
  }

  // For the back ends, which also need the samples, a count and a seed. With `of_pilot` it is the
  // pilot's fit, if there is one.
  template <class Real>
  [[nodiscard]] Batch<Real> batch(bool of_pilot = false) const {
    const bool own = !of_pilot || !pilot;
    Batch<Real> result{.problem = problem,
                       .n = n,
                       .m = m,
                       .held = held,
                       .path = path,
                       .weighted = weighted,
                       .gaps = gaps};
    result.options = own ? options : pilot->options;
    result.start = own ? start : pilot->start;
    return result;
  }
};

// The fit of `model` to samples of n rows that are like `sample`. It throws BadOption for a
// parameter's name or value, and leaves every other check to `require_valid`.
Specification specify(const UserRequest& request, const ModelInfo& model, const RealSample& sample,
                      std::uint32_t n);

// Asks the validator in kernels/, and throws its verdict as a BadOption.
void require_valid(const Specification& fit);

// A value for each parameter, in order. The first gives NaN for one that is not named, and the
// second refuses it.
std::vector<double> some_values(std::string_view option, const NamedValues& given,
                                std::span<const Parameter> parameters);
std::vector<double> all_values(std::string_view option, const NamedValues& given,
                               const ModelInfo& model);

// Starts and checks need features, so they use the model's default ones in place of a network.
ProblemInfo without_network(ProblemInfo problem);

struct Spread {
  double centre;
  double sd;
};

Spread spread_of(std::span<const double> values);

}  // namespace advest
