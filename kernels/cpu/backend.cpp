#include "backend.hpp"

#include <algorithm>

#include "../validate.hpp"
#include "kernels.hpp"
#include "pool.hpp"
#include "whole_samples.hpp"

namespace advest::cpu {
namespace {

constexpr auto widest_built = InstructionSet::ADVEST_WIDEST_INSTRUCTION_SET;

// A piece of one real sample. False if the simulator failed.
template <class Real>
bool draw_rows(Kernels<Real> kernels, const Draw<Real>& draw, std::uint32_t sample, Piece piece) {
  const ModelInfo& model = *draw.model;
  alignas(64) std::array<Real, (latent_count_max + 2 * column_count_max) * tile_size> room;
  const Columns<Real> latents{room.data(), tile_size};
  const Columns<Real> outcomes{latents[model.latents.size()], tile_size};
  const Columns<Real> covariates{outcomes[model.outcomes], tile_size};
  const Columns<Real> x{&draw.x[sample * model.columns() * draw.n + piece.row], draw.n};

  const Stream stream{draw.seed, draw.first_replication + sample, Role::real};
  kernels.common.draw_latents({stream, 0, piece.row}, model.latents, piece.count, latents);
  for (std::size_t c = 0; c < model.covariates; ++c) {
    copy_padded(x[model.outcomes + c], piece.count, covariates[c]);
  }
  const bool succeeded =
      kernels.model.simulator(draw.parameters.data(), {piece.count, latents, covariates, outcomes});
  for (std::size_t c = 0; c < model.outcomes; ++c) std::copy_n(outcomes[c], piece.count, x[c]);
  return succeeded;
}

template <class Real>
bool draw_in_pieces(const Draw<Real>& draw, Pool& pool, InstructionSet instruction_set) {
  const auto kernels = Kernels<Real>::of(*draw.model, instruction_set);
  const std::size_t pieces = Piece::total({draw.n});
  std::atomic<bool> failed = false;
  pool.for_each(draw.count * pieces, [&](std::size_t index, std::size_t) {
    const Piece piece = Piece::of({draw.n}, static_cast<std::uint32_t>(index % pieces));
    if (!draw_rows(kernels, draw, static_cast<std::uint32_t>(index / pieces), piece)) failed = true;
  });
  return !failed;
}

}  // namespace

InstructionSet best_instruction_set() {
#ifdef __x86_64__
  __builtin_cpu_init();  // A handle may be made before main.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return InstructionSet::baseline;
  }
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return std::min(avx512 ? InstructionSet::avx512 : InstructionSet::avx2, widest_built);
#else
  return InstructionSet::baseline;
#endif
}

template <class Real>
Kernels<Real> Kernels<Real>::of(const ModelInfo& model, InstructionSet instruction_set) {
  using enum InstructionSet;
  constexpr std::array common{common_kernels<baseline, Real>,
                              common_kernels<std::min(avx2, widest_built), Real>,
                              common_kernels<widest_built, Real>};
  const auto index = static_cast<std::size_t>(instruction_set);
  return {common[index](), *model.entries->of<Real>().on_cpu[index], instruction_set};
}

Backend::Backend(std::size_t threads, InstructionSet widest, const std::atomic<bool>* stop)
    : pool_(std::make_unique<Pool>(std::max<std::size_t>(threads, 1), stop)),
      instruction_set_(std::min(widest, best_instruction_set())) {}

Backend::~Backend() = default;

std::size_t Backend::threads() const { return pool_->size(); }

template <class Real>
Error Backend::draw(const Draw<Real>& draw) {
  if (const Error error = validate(draw)) return error;
  if (!draw.model->entries->is_compiled()) return not_compiled;
  const bool succeeded = makes_whole_samples(*draw.model)
                             ? draw_whole_samples(draw, *pool_, instruction_set_)
                             : draw_in_pieces(draw, *pool_, instruction_set_);
  if (succeeded || pool_->stopped()) return pool_->outcome();
  return {ErrorCode::invalid_argument, "the simulator failed at these parameters"};
}

template struct Kernels<float>;
template struct Kernels<double>;
template Error Backend::draw(const Draw<float>&);
template Error Backend::draw(const Draw<double>&);

}  // namespace advest::cpu
