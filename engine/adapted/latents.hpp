// The draws of each stage, a block at a time. As many as there is room for are kept, and those that
// do not depend on the seed serve one fit after another.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "stages.hpp"

namespace advest::adapted {

class Latents {
 public:
  // A thread that only helps with a large fit keeps no more than the designs.
  ADVEST_HD Latents(const Plan& plan, const Machine& machine, const DrawNeeds& needs,
                    bool keeps_all, Arena& arena)
      : plan_(plan),
        machine_(machine),
        needs_(needs),
        spare_(arena.take<double>(std::size_t{plan.shape.latents} * tile_size).data()) {
    for (std::size_t i = 0; i < purpose_count; ++i) {
      const auto purpose = static_cast<Purpose>(i);
      const std::uint32_t n = plan.setup.n;
      const double groups = plan.series          ? plan.paths(purpose, n) / group_rows
                            : is_design(purpose) ? 1
                                                 : plan.groups(n);
      const double copies = plan.series ? plan.burn + n : plan.copies_max(purpose, n);
      const double size = groups * (copies + block_copies) * group_rows * plan.shape.latents;
      caches_[i].values = arena.take<double>(
          keeps_all || is_design(purpose) ? clamped(size, 0, cache_size_max) : 0);
      caches_[i].stream = {.seed = i, .replication = 0, .role = Role::second};
    }
  }

  ADVEST_CALL void seed(const Stream& stream) {
    Cache& cache = caches_[static_cast<std::size_t>(Purpose::solving)];
    cache.stream = stream;
    cache.filled = 0;
    if (!plan_.setup.options.by_quadrature())
      offset_ = 0x1p-32 * Scrambling::of(stream, 0, 0).values;
  }

  // Those that take the place of a stage's `copies`, if any do.
  [[nodiscard]] ADVEST_HD Nodes nodes(Purpose purpose, std::uint32_t copies) const {
    if (!plan_.takes_nodes(purpose, needs_)) return {};
    return {copies, plan_.q() > 0, purpose == Purpose::solving ? offset_ : 0.5,
            1.0 / clamped(32.0 * plan_.setup.n, 8192, 0x1p31)};
  }

  [[nodiscard]] ADVEST_HD const Stream& stream(Purpose purpose) const {
    return caches_[static_cast<std::size_t>(purpose)].stream;
  }

  // Up to a block of a group's copies, of which there are `copies` in all. All groups share a
  // design's draws. A series' periods must be independent, so they are never stratified.
  ADVEST_CALL Columns<const double> block(Purpose purpose, std::uint32_t group,
                                          std::uint32_t first_copy, std::uint32_t copies) {
    if (plan_.draws_for_itself()) return {};
    Cache& cache = caches_[static_cast<std::size_t>(purpose)];
    const Nodes own = nodes(purpose, copies);
    if (cache.copies != copies || cache.nodes != own.copies)
      cache = {cache.values, cache.stream, copies, own.copies};
    const bool design = is_design(purpose);
    const std::size_t stride = std::size_t{group_rows} * clamped(copies, 1, block_copies);
    const std::size_t size = stride * plan_.shape.latents;
    const std::size_t alike = design ? 0 : own.copies > 0 ? group % Nodes::distinct_groups : group;
    const std::size_t index = alike * divide_up(copies, block_copies) + first_copy / block_copies;
    if (index < cache.filled) return {&cache.values[index * size], stride};

    const bool kept = index == cache.filled && (index + 1) * size <= cache.values.size();
    const Columns<double> latents{kept ? &cache.values[cache.filled++ * size] : spare_, stride};
    machine_.stages.draw_block({.stream = cache.stream,
                                .kinds = plan_.latents.data(),
                                .latent_count = plan_.shape.latents,
                                .first_row = group * group_rows,
                                .first_copy = first_copy,
                                .copies = clamped(copies - first_copy, 1, block_copies),
                                .stratified = !plan_.series && (purpose != Purpose::solving ||
                                                                plan_.setup.options.stratified()),
                                .few = copies <= 1U << few_bits,
                                .own_rows = plan_.q() > 0,
                                .design = design ? copies : 0,
                                .nodes = own},
                               latents);
    return latents;
  }

 private:
  static constexpr std::uint32_t cache_size_max = 1 << 20;

  struct Cache {
    std::span<double> values;
    Stream stream;
    std::uint32_t copies = 0;
    std::uint32_t nodes = 0;
    std::size_t filled = 0;  // In blocks.
  };

  const Plan& plan_;
  const Machine& machine_;
  const DrawNeeds& needs_;
  double* spare_;
  double offset_ = 0.5;  // Of the solving nodes.
  std::array<Cache, purpose_count> caches_{};
};

}  // namespace advest::adapted
