#include "whole_samples.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <vector>

#include "kernels.hpp"
#include "pool.hpp"

namespace advest::cpu {

WholeSimulator::WholeSimulator(const ModelInfo& model, InstructionSet instruction_set)
    : model_(model), step_(Kernels<double>::of(model, instruction_set).model.simulator) {}

BlackBox WholeSimulator::black_box() {
  if (model_.route == Route::black_box) return model_.entries->black_box;
  return {this, [](void* self, const CallInputs& inputs, BlackBoxCall* calls, std::uint32_t count) {
            for (BlackBoxCall& call : std::span(calls, count))
              call.failed = !static_cast<WholeSimulator*>(self)->take_steps(inputs, call);
          }};
}

bool WholeSimulator::take_steps(const CallInputs& inputs, const BlackBoxCall& call) const {
  constexpr std::uint32_t width = 64;  // Of the paths that take a step together.
  const std::span<const double> initial = model_.series.value_or(Series{}).state;
  const std::size_t latents = model_.latents.size();
  alignas(64)
      std::array<double,
                 (latent_count_max + 2 * Series::state_count_max + 2 * column_count_max) * width>
          room;
  const Columns<double> before{room.data(), width};
  const Columns<double> covariates{before[latents + initial.size()], width};
  const Columns<double> after{covariates[model_.covariates], width};
  std::fill(before.first, after.first, 0.5);  // For the lanes that hold no path.

  for (std::uint32_t path = 0; path < inputs.paths; path += width) {
    const std::uint32_t count = std::min(width, inputs.paths - path);
    for (std::size_t s = 0; s < initial.size(); ++s)
      std::fill_n(before[latents + s], width, initial[s]);
    for (std::size_t at = path; at < inputs.points; at += inputs.paths) {
      for (std::size_t c = 0; c < latents; ++c)
        std::copy_n(inputs.latents + c * inputs.points + at, count, before[c]);
      for (std::size_t c = 0; c < model_.covariates; ++c)
        std::copy_n(inputs.covariates + c * inputs.points + at, count, covariates[c]);
      if (!step_(call.theta, {count, before, covariates, after})) return false;
      for (std::size_t c = 0; c < model_.outcomes; ++c)
        std::copy_n(after[c], count, call.outcomes + c * inputs.points + at);
      for (std::size_t s = 0; s < initial.size(); ++s)
        std::copy_n(after[model_.outcomes + s], count, before[latents + s]);
    }
  }
  return true;
}

namespace {

std::uint32_t burn_of(const ModelInfo& model) { return model.series ? model.series->burn : 0; }

// In doubles.
std::size_t room_for(const ModelInfo& model, std::size_t n, std::size_t paths) {
  const std::size_t latent_count = model.latents.size();
  return (latent_count + model.columns()) * (burn_of(model) * paths + n) + latent_count * tile_size;
}

// Sample i of the draw. Unless the model is a series, `paths` is 1.
template <class Real>
bool draw_one(const Draw<Real>& draw, std::uint32_t i, std::uint32_t paths, double* room,
              InstructionSet instruction_set) {
  const ModelInfo& model = *draw.model;
  const CommonKernels<double>& common = Kernels<double>::of(model, instruction_set).common;
  const std::uint32_t burn = burn_of(model) * paths;
  const std::uint32_t points = burn + draw.n;
  const std::size_t latent_count = model.latents.size();
  const Columns<double> latents{room, points};
  const Columns<double> columns{latents[latent_count], points};
  const Columns<double> tile{columns[model.columns()], tile_size};
  const Columns<Real> x{&draw.x[i * model.columns() * draw.n], draw.n};
  const Stream stream{draw.seed, draw.first_replication + i, Role::real};
  for (std::uint32_t first = 0; first < points; first += tile_size) {
    const std::uint32_t count = std::min(tile_size, points - first);
    common.draw_latents({stream, 0, first}, model.latents, count, tile);
    for (std::size_t c = 0; c < latent_count; ++c) std::copy_n(tile[c], count, latents[c] + first);
  }
  for (std::size_t c = model.outcomes; c < model.columns(); ++c)
    std::copy_n(x[c], draw.n, std::fill_n(columns[c], burn, x[c][0]));
  WholeSimulator simulator(model, instruction_set);
  const BlackBox black_box = simulator.black_box();
  BlackBoxCall call{draw.parameters.data(), columns.first};
  black_box.simulate(black_box.context,
                     {points, model.series ? paths : 0U, latents.first, columns[model.outcomes],
                      seed_from(stream, 0)},
                     &call, 1);
  for (std::size_t c = 0; c < model.outcomes; ++c) std::copy_n(columns[c] + burn, draw.n, x[c]);
  return !call.failed;
}

}  // namespace

template <class Real>
bool draw_whole_samples(const Draw<Real>& draw, Pool& pool, InstructionSet instruction_set) {
  const std::size_t size = room_for(*draw.model, draw.n, 1);
  const std::size_t threads = std::min<std::size_t>(pool.size(), draw.count);
  std::vector<double> room(threads * size);
  std::atomic<std::uint32_t> next = 0;
  std::atomic<bool> failed = false;
  pool.for_each(threads, [&](std::size_t thread, std::size_t) {
    for (std::uint32_t i = next++; i < draw.count && !failed && !pool.stopped(); i = next++) {
      if (!draw_one(draw, i, 1, &room[thread * size], instruction_set)) failed = true;
    }
  });
  return !failed;
}

bool draw_paths(const Draw<double>& draw, std::uint32_t paths, InstructionSet instruction_set) {
  std::vector<double> room(room_for(*draw.model, draw.n, paths));
  return draw_one(draw, 0, paths, room.data(), instruction_set);
}

template bool draw_whole_samples(const Draw<float>&, Pool&, InstructionSet);
template bool draw_whole_samples(const Draw<double>&, Pool&, InstructionSet);

}  // namespace advest::cpu
