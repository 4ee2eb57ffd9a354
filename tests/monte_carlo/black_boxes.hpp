// A compiled simulator that is hidden behind a black box, as one in Python would be.
#pragma once

#include <algorithm>
#include <bit>
#include <random>
#include <vector>

#include "kernels/cpu/backend.hpp"
#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/whole_samples.hpp"
#include "problems.hpp"

namespace advest::monte_carlo {

class Hidden {
 public:
  Hidden(const ModelInfo& model, Disguise disguise)
      : model_(model), disguise_(disguise), entries_(*model.entries), info_(model) {
    entries_.black_box = {this, simulate};
    info_.entries = &entries_;
    info_.route = Route::black_box;
    if (disguise != Disguise::black_box) info_.latents = {};
  }
  Hidden(const Hidden&) = delete;
  Hidden& operator=(const Hidden&) = delete;

  [[nodiscard]] const ModelInfo& info() const { return info_; }

 private:
  static void simulate(void* context, const CallInputs& inputs, BlackBoxCall* calls,
                       std::uint32_t count) {
    const Hidden& self = *static_cast<Hidden*>(context);
    for (BlackBoxCall& call : std::span(calls, count))
      self.model_.series ? self.simulate_paths(inputs, call) : self.simulate_rows(inputs, call);
  }

  [[nodiscard]] std::uint64_t seed_for(const CallInputs& inputs, const BlackBoxCall& call) const {
    std::uint64_t seed = inputs.seed;
    for (std::size_t j = 0; j < model_.parameters.size() && disguise_ == Disguise::unaligned; ++j)
      seed = Random(seed ^ std::bit_cast<std::uint64_t>(call.theta[j]))();
    return seed;
  }

  // Any draws of its own are normal.
  void simulate_paths(CallInputs inputs, BlackBoxCall& call) const {
    std::vector<double> drawn(info_.latents.empty() ? model_.latents.size() * inputs.points : 0);
    Random random(seed_for(inputs, call));
    std::normal_distribution<double> normal;
    for (double& value : drawn) value = normal(random);
    if (!drawn.empty()) inputs.latents = drawn.data();
    cpu::WholeSimulator steps(model_, cpu::best_instruction_set());
    steps.black_box().simulate(&steps, inputs, &call, 1);
  }

  void simulate_rows(const CallInputs& inputs, const BlackBoxCall& call) const {
    const auto kernels = cpu::Kernels<double>::of(model_, cpu::best_instruction_set());
    std::vector<double> drawn(model_.latents.size() * tile_size);
    const std::uint64_t seed = seed_for(inputs, call);
    for (std::uint32_t at = 0; at < inputs.points; at += tile_size) {
      const auto count =
          static_cast<std::uint32_t>(std::min<std::size_t>(tile_size, inputs.points - at));
      Block<double> block{count,
                          {inputs.latents + at, inputs.points},
                          {inputs.covariates + at, inputs.points},
                          {call.outcomes + at, inputs.points}};
      if (disguise_ != Disguise::black_box) {
        const Columns<double> latents{drawn.data(), tile_size};
        kernels.common.draw_latents({{seed, 0, Role::fake}, 0, at}, model_.latents, count, latents);
        block.latents = latents;
      }
      static_cast<void>(kernels.model.simulator(call.theta, block));
    }
  }

  const ModelInfo& model_;
  Disguise disguise_;
  ModelEntries entries_;
  ModelInfo info_;
};

}  // namespace advest::monte_carlo
