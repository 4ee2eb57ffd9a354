#include "host/study/population.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/study/quadrature.hpp"
#include "kernels/cpu/pool.hpp"
#include "kernels/cpu/wide.hpp"
#include "kernels/validate.hpp"

namespace advest {
namespace {

double latent_quantile(Latent latent, double probability) {
  if (latent == Latent::normal) return normal_quantile(Scalar<double>(probability)).raw;
  if (latent == Latent::logistic) return std::log(probability / (1 - probability));
  if (latent == Latent::uniform) return probability;
  return std::copysign(std::log(1 - std::abs(2 * probability - 1)), probability - 0.5);
}

class Population {
 public:
  Population(const Cell& cell, const Batch<double>& batch, const Results& results)
      : cell_(cell),
        model_(*batch.problem.model),
        job_(WideJob<double>::of(batch, results)),
        machine_(cpu::machine_for<double>(model_, pool_, cpu::best_instruction_set())),
        truth_(cpu::machine_for<double>(*cell.truth, pool_, cpu::best_instruction_set())),
        tile_(std::size_t{job_.wide.shape.rows.count} * tile_stride),
        products_(Products::size_max(job_.wide.shape)),
        truth_outcomes_(cell.truth->outcomes * cpu::chunk_size) {
    const bool soft = sorts_outcomes(job_.wide.shape);
    job_.wide.placing_rows = !soft ? 257 : cell.truth->latents.size() == 1 ? 8193 : 65'537;
    memory_.resize(WideFit::bytes(job_.wide));
    fit_ = &WideFit::place(job_.wide, memory_.data(), memory_.size());
  }

  void run(PopulationFit& result) {
    const std::vector<double> sample = lattice_sample(job_.wide.placing_rows);
    std::vector<double> sorted(job_.sorted_size());
    job_.x = sample.data();
    cpu::prepare(*fit_, job_, model_, 0, sorted);
    while (fit_->running()) {
      const Pass pass = fit_->search().pass;
      bool finite = true;
      for (const Role role : {Role::real, Role::fake, Role::second}) {
        if (!sweeps(job_.wide.setup, pass, role)) continue;
        std::vector<double>& means = result.means[{pass, std::min(role, Role::fake)}];
        if (role != Role::second) means = integrate({pass, role}, fit_->view());
        if (role == Role::fake && pass == Pass::jacobian) difference_h(means);
        const double count = role == Role::real ? job_.wide.setup.n : fit_->generated().size();
        std::ranges::transform(means, fit_->sums(role), [&](double mean) { return count * mean; });
        finite = finite && std::isfinite(std::reduce(means.begin(), means.end()));
      }
      if (pass == Pass::variance && !finite) {
        fit_->abandon();
      } else {
        fit_->advance_from_sums(job_.results, false);
      }
    }
    fit_->write(job_.results, 0);
  }

 private:
  struct Worker : cpu::TileStages<double> {
    Population& population;
    std::span<const Node> nodes;

    void load(Step step) const {
      const Rows& rows = tile.shape.rows;
      const std::size_t padded =
          std::size_t{divide_up(tile.count, cpu::pack_size_max)} * cpu::pack_size_max;
      for (std::size_t i = 0; i < padded; ++i)
        row(rows.weight)[i] = i < nodes.size() ? nodes[i].weight : 0;
      if (step.real()) return population.generate(nodes, padded, row(rows.columns), tile_stride);
      for (std::size_t c = 0; c < tile.shape.latents; ++c) {
        for (std::size_t i = 0; i < padded; ++i)
          row(rows.latents + c)[i] = nodes[std::min(i, nodes.size() - 1)].latents[c];
      }
    }
  };

  // The truth's outcomes at up to 32 nodes. The last is repeated up to `count`.
  void generate(std::span<const Node> nodes, std::size_t count, double* outcomes,
                std::size_t stride) {
    std::array<double, 32 * integrated_latents_max> latents{};
    for (std::size_t i = 0; i < latents.size(); ++i) {
      latents[i] = nodes[std::min(i % 32, nodes.size() - 1)].latents[i / 32];
    }
    truth_.model.generate(cell_.truth_parameters.data(),
                          {{latents.data(), 32}, static_cast<std::uint32_t>(count)},
                          truth_outcomes_.data());
    for (std::size_t c = 0; c < cell_.truth->outcomes; ++c) {
      std::copy_n(&truth_outcomes_[c * cpu::chunk_size], count, outcomes + c * stride);
    }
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
        node.latents[c] = latent_quantile(cell_.truth->latents[c], shares[c]);
      }
      if (nodes.size() < 32 && i + 1 < size) continue;
      generate(nodes, nodes.size(), &sample[i + 1 - nodes.size()], size);
      nodes.clear();
    }
    return sample;
  }

  std::vector<double> integrate(Step step, const FitView& view) {
    const auto terms = [&](std::span<const Node> nodes) {
      Worker worker{
          {machine_,
           {tile_.data(), static_cast<std::uint32_t>(nodes.size()), job_.wide.shape, view}},
          *this,
          nodes};
      evaluate_tile(job_.wide.setup, job_.wide.shape, step, worker);
      worker.take_products(step, products_.data());
      std::vector<double> sums(fit_->layout().size());
      fit_->assembler().assemble(step, products_.data(), sums.data());
      return sums;
    };
    // The engine holds exponentials within e^400, so further out a divergent term would look tame.
    // A variance pass squares them, and there an overflow gives it away.
    const double depth = step.pass == Pass::variance ? 690 : 390;
    const std::span<const Latent> own(job_.latents.data(), job_.wide.shape.latents);
    return integrate_over(step.real() ? cell_.truth->latents : own, depth, terms);
  }

  // Where a kink makes h's terms jump, their mean has a derivative in theta that no single point
  // shows. So that block comes from central differences of the integral.
  void difference_h(std::vector<double>& means) {
    const Layout at = fit_->layout();
    if (dot(fit_->search().point.psi, fit_->search().point.psi) == 0) return;
    for (std::size_t j = 0; j < at.p; ++j) {
      // The last pass's metric gives the parameter's scale.
      const double step = 1e-4 / std::sqrt(fit_->search().theta.metric(j, j));
      if (!std::isnormal(step)) continue;
      FitView view = fit_->view();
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
  WideJob<double> job_;
  cpu::Pool pool_{1};
  cpu::Machine<double> machine_;
  cpu::Machine<double> truth_;
  std::vector<double> tile_;
  std::vector<double> products_;
  std::vector<double> truth_outcomes_;
  std::vector<std::byte> memory_;
  WideFit* fit_;
};

}  // namespace

PopulationFit fit_population(const Cell& cell, const ProblemInfo& problem, Options options,
                             const std::vector<double>& start) {
  options.solver = Algorithm::newton;  // The others tend to the same root.
  const std::uint32_t divisor = std::gcd(cell.n, cell.m);
  const auto batch = as_used<double>({.problem = problem,
                                      .options = options,
                                      .n = cell.n / divisor,
                                      .m = cell.m / divisor,
                                      .start = start});
  Report report;
  const std::vector<double> blank(batch.estimate_count());
  PopulationFit result{Status::not_run, blank, blank, {}};
  Population(cell, batch, {{&report, 1}, result.root, result.n_variance}).run(result);
  result.status = report.status;
  for (double& value : result.n_variance) value = batch.n * value * value;
  return result;
}

}  // namespace advest
