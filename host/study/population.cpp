#include "host/study/population.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/math/stratified.hpp"
#include "engine/solve/driver.hpp"
#include "host/model/points.hpp"
#include "host/study/quadrature.hpp"
#include "kernels/cpu/accumulator.hpp"
#include "kernels/cpu/fit.hpp"
#include "kernels/validate.hpp"

namespace advest {
namespace {

struct PopulationBuffers {
  cpu::Accumulator<double>::Buffers accumulator;
  std::span<std::byte> fit;

  static PopulationBuffers carve(Arena& arena, const FitPlan& plan) {
    return {cpu::Accumulator<double>::Buffers::carve(arena, plan),
            arena.take<std::byte>(Fit::bytes(plan))};
  }
};

// The driver's worker, whose samples are the nodes of a quadrature.
class Population {
 public:
  Population(const Cell& cell, const Batch<double>& batch, const Results& results,
             PopulationFit& found)
      : cell_(cell),
        model_(*batch.problem.model),
        results_(results),
        found_(found),
        plan_(plan_for(cell, batch)),
        kernels_(cpu::Kernels<double>::of(model_, cpu::best_instruction_set())),
        truth_(*cell.truth, cpu::best_instruction_set()),
        memory_(bytes_needed<PopulationBuffers>(plan_)),
        arena_(memory_),
        buffers_(PopulationBuffers::carve(arena_, plan_)),
        accumulator_(plan_, kernels_, pool_, buffers_.accumulator),
        fit_(Fit::place(plan_, buffers_.fit.data(), buffers_.fit.size())) {}

  void run() {
    const std::vector<double> sample = lattice_sample(plan_.placing_rows);
    std::vector<double> sorted(plan_.shape.plan.by_quantiles() ? sample.size() : 0);
    std::vector<std::byte> scratch(cpu::row_placer_bytes<double>(plan_));
    std::vector<double> placement(plan_.row_placement_size());
    cpu::place_features(fit_, {plan_, model_, sample.data(), nullptr, scratch, placement.data()},
                        kernels_, pool_, sorted);
    fit_.begin(plan_, nullptr, {});
    drive(plan_.setup, *this);
    fit_.write(results_, 0);
  }

  [[nodiscard]] bool running() const { return fit_.running(); }
  [[nodiscard]] Pass pass() const { return fit_.search().pass; }

  void sum(Sweep sweep) {
    std::vector<double>& means = found_.means[{sweep.pass, std::min(sweep.role, Role::fake)}];
    if (sweep.role != Role::second) means = integrate(sweep, fit_.view());
    if (sweep.role == Role::fake && sweep.pass == Pass::jacobian) difference_h(means);
    const double count = plan_.setup.extent(sweep.role, fit_.search().subsample_level).size();
    std::ranges::transform(means, fit_.sums(sweep.role), [&](double mean) { return count * mean; });
    diverged_ |=
        sweep.pass == Pass::variance && !std::isfinite(std::reduce(means.begin(), means.end()));
  }

  void advance() { diverged_ ? fit_.abandon() : fit_.advance(results_, false); }

 private:
  static FitPlan plan_for(const Cell& cell, const Batch<double>& batch) {
    FitPlan plan = plan_of(batch, false);
    plan.placing_rows = !plan.shape.plan.by_quantiles()   ? 257
                        : cell.truth->latents.size() == 1 ? 8193
                                                          : 65'537;
    return plan;
  }

  // Sets the truth's outcomes at up to a block of nodes.
  void simulate_truth(std::span<const Node> nodes) {
    for (std::size_t c = 0; c < cell_.truth->latents.size(); ++c) {
      std::ranges::transform(nodes, truth_.latent(c),
                             [&](const Node& node) { return node.latents[c]; });
    }
    truth_.simulate(cell_.truth_parameters.data(), false, static_cast<std::uint32_t>(nodes.size()));
  }

  // What places the features. With one latent and a monotone truth, its quantiles are exact.
  std::vector<double> lattice_sample(std::size_t size) {
    std::vector<double> sample(size * cell_.truth->outcomes);
    std::vector<Node> nodes;
    const auto last = static_cast<double>(size - 1);
    for (std::size_t i = 0; i < size; ++i) {
      const auto at = static_cast<double>(i);
      const std::array shares{std::clamp(at, 0.3, last - 0.3) / last,
                              std::fmod((at + 0.5) * std::numbers::phi, 1)};
      Node& node = nodes.emplace_back();
      for (std::size_t c = 0; c < cell_.truth->latents.size(); ++c) {
        node.latents[c] = latent_quantile(cell_.truth->latents[c], Scalar<double>(shares[c])).raw;
      }
      if (nodes.size() < Points::capacity && i + 1 < size) continue;
      simulate_truth(nodes);
      for (std::size_t c = 0; c < cell_.truth->outcomes; ++c) {
        std::copy_n(truth_.column(c), nodes.size(), &sample[c * size + i + 1 - nodes.size()]);
      }
      nodes.clear();
    }
    return sample;
  }

  std::vector<double> integrate(Sweep sweep, const FitView& view) {
    const auto terms = [&](std::span<const Node> nodes) {
      std::array<double, (1 + integrated_latents_max) * nodes_at_once> table{};
      const Columns<double> latents{&table[nodes_at_once], nodes_at_once};
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        table[i] = nodes[i].weight;
        for (std::size_t c = 0; c < integrated_latents_max; ++c)
          latents[c][i] = nodes[i].latents[c];
      }
      if (sweep.real()) simulate_truth(nodes);
      Samples<double> samples;
      samples[static_cast<std::size_t>(sweep.role)] = {
          .extent = {static_cast<std::uint32_t>(nodes.size())},
          .values = sweep.real() ? Columns<double>{truth_.column(0), Points::capacity} : latents,
          .stored_count = nodes.size(),
          .weights = table.data()};
      std::vector<double> sums(plan_.sum_count());
      accumulator_.sum(sweep, view, samples, {0, 1}, sums.data());
      return sums;
    };
    // The engine holds exponentials within e^400, so further out a divergent term would look tame.
    // A variance pass squares them, and there an overflow gives it away.
    const double depth = sweep.pass == Pass::variance ? 690 : 390;
    const std::span<const Latent> own(plan_.latents.data(), plan_.shape.latents);
    return integrate_over(sweep.real() ? cell_.truth->latents : own, depth, terms);
  }

  // Where a kink makes h's terms jump, their mean has a derivative in theta that no single point
  // shows. So that block comes from central differences of the integral.
  void difference_h(std::vector<double>& means) {
    const Layout at = plan_.layout();
    if (dot(fit_.search().point.psi, fit_.search().point.psi) == 0) return;
    for (std::size_t j = 0; j < at.p; ++j) {
      // The last pass's metric gives the parameter's scale.
      const double step = 1e-4 / std::sqrt(fit_.search().theta.metric(j, j));
      if (!std::isnormal(step)) continue;
      FitView view = fit_.view();
      std::vector<double> theta(view.theta, view.theta + at.p);
      view.theta = theta.data();
      const double above = theta[j] += step;
      const std::vector<double> high = integrate({Pass::gradient, Role::fake}, view);
      const double below = theta[j] -= 2 * step;
      const std::vector<double> low = integrate({Pass::gradient, Role::fake}, view);
      for (std::size_t l = j; l < at.p; ++l) {
        means[at.entry(at.k + j, at.k + l)] =
            (high[at.h() + l] - low[at.h() + l]) / (above - below);
      }
    }
  }

  const Cell& cell_;
  const ModelInfo& model_;
  Results results_;
  PopulationFit& found_;
  FitPlan plan_;
  cpu::Pool pool_{1};
  cpu::Kernels<double> kernels_;
  Points truth_;
  std::vector<std::byte> memory_;
  Arena arena_;
  PopulationBuffers buffers_;
  cpu::Accumulator<double> accumulator_;
  Fit& fit_;
  bool diverged_ = false;  // An integral of the variance pass is not finite.
};

}  // namespace

PopulationFit fit_population(const Cell& cell, const ProblemInfo& problem, Options options,
                             const std::vector<double>& start) {
  options.solver = Algorithm::newton;  // The others tend to the same root.
  options.floors_errors = false;       // A limit is the sandwich's.
  const std::uint32_t divisor = std::gcd(cell.n, cell.m);
  const auto batch = as_used<double>({.problem = problem,
                                      .options = options,
                                      .n = cell.n / divisor,
                                      .m = cell.m / divisor,
                                      .start = start,
                                      .path = Path::wide});
  Report report;
  const std::vector<double> blank(batch.estimate_count());
  PopulationFit result{Status::not_run, blank, blank, {}};
  Population(cell, batch, {{&report, 1}, result.root, result.n_variance}, result).run();
  result.status = report.status;
  for (double& value : result.n_variance) value = batch.n * value * value;
  return result;
}

}  // namespace advest
