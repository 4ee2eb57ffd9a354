// Finds the parameters in which a simulator jumps.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/base/bad_input.hpp"
#include "host/base/current_context.hpp"
#include "host/fit/estimate.hpp"
#include "host/model/points.hpp"

namespace advest {
namespace {

// One tile of draws, and the model's outcomes there as one parameter moves.
class Probe {
 public:
  Probe(const Task& task, cpu::InstructionSet instruction_set)
      : model_(*task.problem.model), sample_(*task.sample), points_(model_, instruction_set) {
    for (std::size_t c = 0; c < model_.outcomes; ++c) {
      const auto [low, high] = std::ranges::minmax(sample_.column(c));
      ranges_.push_back(high - low);
    }
  }

  void load(std::uint32_t tile) {
    points_.draw_latents({{0, 0, Role::fake}, 0, tile * tile_size});
    for (std::size_t c = model_.outcomes; c < model_.columns(); ++c) {
      for (std::size_t i = 0; i < tile_size; ++i) {
        points_.column(c)[i] =
            sample_.column(c)[(std::size_t{tile} * tile_size + i) * 1'000'003 % sample_.rows];
      }
    }
  }

  // Takes the draw whose change is furthest from what its slopes predict, and bisects, keeping the
  // worse half. Curvature and kinks fade away, and a jump stays.
  bool jumps(const std::vector<double>& theta, std::size_t j, double from, double to) {
    End low = at(theta, j, from);
    End high = at(theta, j, to);
    std::size_t worst = 0;
    for (std::size_t i = 1; i < tile_size; ++i) {
      if (gap(low, high, i) > gap(low, high, worst)) worst = i;
    }
    for (int halving = 0; halving < 45 && gap(low, high, worst) > gap_max; ++halving) {
      End middle = at(theta, j, (low.place + high.place) / 2);
      (gap(low, middle, worst) > gap(middle, high, worst) ? high : low) = std::move(middle);
    }
    return gap(low, high, worst) > gap_max;
  }

 private:
  static constexpr double gap_max = 1e-7;  // Of an outcome's range.

  struct End {
    double place;
    std::vector<double> outcomes;
    std::vector<double> slopes;
  };

  End at(std::vector<double> theta, std::size_t j, double place) {
    theta[j] = place;
    points_.simulate(theta.data(), true);
    End end{place, {}, {}};
    for (std::size_t c = 0; c < model_.outcomes; ++c) {
      std::copy_n(points_.column(c), tile_size, std::back_inserter(end.outcomes));
      std::copy_n(points_.slope(c, j), tile_size, std::back_inserter(end.slopes));
    }
    return end;
  }

  // Beyond rounding. 0 where a value is not finite.
  [[nodiscard]] double gap(const End& low, const End& high, std::size_t draw) const {
    double largest = 0;
    for (std::size_t c = 0; c < model_.outcomes; ++c) {
      const std::size_t i = c * tile_size + draw;
      const double predicted = (high.place - low.place) * (low.slopes[i] + high.slopes[i]) / 2;
      const double size = std::abs(high.outcomes[i] - low.outcomes[i] - predicted) -
                          1e-9 * std::abs(high.outcomes[i]);
      if (std::isfinite(size)) largest = std::max(largest, size / ranges_[c]);
    }
    return largest;
  }

  const ModelInfo& model_;
  const RealSample& sample_;
  Points points_;
  std::vector<double> ranges_;
};

}  // namespace

void refuse_jumps(const Task& task, const std::vector<double>& theta,
                  const std::vector<double>& errors, cpu::InstructionSet instruction_set) {
  const ModelInfo& model = *task.problem.model;
  Probe probe(task, instruction_set);
  std::vector<std::string_view> culprits;
  for (std::size_t j = 0; j < model.parameters.size(); ++j) {
    if (task.is_held(j)) continue;
    std::vector<double> widths{errors[j] / 2, 4 * errors[j]};
    if (!(errors[j] > 0)) {
      widths.clear();
      for (int power = -6; power <= 6; ++power)
        widths.push_back(std::pow(10, power) * (theta[j] == 0 ? 1 : std::abs(theta[j])));
    }
    const Parameter& parameter = model.parameters[j];
    const auto jumps_within = [&](double width) {
      return probe.jumps(theta, j, std::max(theta[j] - width, (theta[j] + parameter.lower) / 2),
                         std::min(theta[j] + width, (theta[j] + parameter.upper) / 2));
    };
    for (std::uint32_t tile = 0; tile < (errors[j] > 0 ? 32 : 4); ++tile) {
      check_interrupt();
      probe.load(tile);
      if (!std::ranges::any_of(widths, jumps_within)) continue;
      culprits.push_back(parameter.name);
      break;
    }
  }
  if (culprits.empty()) return;
  throw BadInput(
      "the outcome of {} jumps as {} move{}, and this method's gradient is wrong for such a "
      "simulator. The default method, adapted, fits it as it is",
      model.name, fmt::join(culprits, ", "), culprits.size() == 1 ? "s" : "");
}

}  // namespace advest
