// Goes through a sample a group of rows at a time: it simulates each block of a group's copies, or
// loads its real outcomes, and turns outcomes into curves.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "calls.hpp"
#include "own_curves.hpp"
#include "paths.hpp"

namespace advest::adapted {

// What the sweepers of all a fit's threads have in common.
struct SweepState {
  const Plan& plan;
  const Machine& machine;
  FeatureList list;
  Variants variants;
  PlacedOutcome* placed;  // By group, and then by outcome.
  float* weights;         // By group, weight and lane.
  double* own_scales;
  DrawNeeds needs{};
  RealRows real{};

  ADVEST_HD SweepState(const Plan& fit_plan, const Machine& back_end, Arena& arena)
      : plan(fit_plan),
        machine(back_end),
        list(FeatureList::carve(arena, plan)),
        variants(plan, arena),
        placed(arena.take<PlacedOutcome>(std::size_t{plan.groups(plan.setup.n)} * plan.d()).data()),
        weights(arena.take<float>(plan.groups(plan.setup.n) * weights_size()).data()),
        own_scales(arena.make<double>(plan.own_features)) {}

  [[nodiscard]] ADVEST_HD std::size_t weights_size() const {
    return std::size_t{list.weight_count()} * group_rows;
  }
};

// One of `count` equal parts of a sweep.
struct Slice {
  std::uint32_t index = 0;
  std::uint32_t count = 1;

  [[nodiscard]] constexpr std::uint32_t begin(std::uint64_t size) const {
    return static_cast<std::uint32_t>(size * index / count);
  }
  [[nodiscard]] constexpr std::uint32_t end(std::uint64_t size) const {
    return Slice{index + 1, count}.begin(size);
  }
};

class Sweeper {
 public:
  const Plan& plan;
  const Machine& machine;
  FeatureList& list;
  Variants& variants;
  DrawNeeds& needs;
  Latents latents;
  Paths paths;

  Slice slice;  // Of the groups or, without covariates, of the one group's blocks.
  // These three are kept by the first thread's sweeper alone.
  bool filters_by_data = false;  // A series' filter is fitted to the real path, not the model's.
  bool unaligned = false;        // The least move of theta gives other points altogether.
  std::uint32_t calls = 0;       // Of the simulator, each on a whole sample.

  ADVEST_HD Sweeper(SweepState& state, bool is_first, Arena& arena)
      : plan(state.plan),
        machine(state.machine),
        list(state.list),
        variants(state.variants),
        needs(state.needs),
        latents(plan, machine, needs, is_first && plan.keeps_draws, arena),
        paths(plan, machine, list, arena),
        state_(state),
        whole_(plan, machine, latents, arena),
        failures_(arena.make<bool>(Variants::capacity(plan))),
        columns_(take_rows<double>(arena, plan.d() + plan.covariates() + plan.own_features)),
        base_(take_rows<double>(arena, plan.d())),
        slopes_(take_rows<double>(arena, std::size_t{plan.d()} * plan.shape.p)),
        tangents_(take_rows<double>(arena, plan.whole() ? 0 : std::size_t{plan.d()} * plan.p())),
        masses_(arena.make<float>(tile_size)),
        moved_leads_(take_rows<float>(arena, plan.series ? 0 : plan.d() * lead_count_max)),
        own_(plan, machine, columns_, arena),
        block_{.list = &list,
               .placed = nullptr,
               .copies = 0,
               .with_rates = false,
               .outcomes = columns_,
               .deviations = take_rows<double>(arena, plan.d()),
               .wide = take_rows<double>(arena, lead_count_max + 1),
               .scores = take_rows<float>(arena, plan.d() + 2),
               .curves = take_rows<float>(arena, list.curve_capacity),
               .rates = take_rows<float>(arena, plan.series ? 0 : list.curve_capacity),
               .gains = take_rows<float>(arena, plan.d())} {}

  Sweeper(const Sweeper&) = delete;

  // The rows' weights are for the caller to fill in.
  ADVEST_CALL void use(const RealRows& rows) {
    state_.real = rows;
    whole_.use(rows);
    if (plan.own_features > 0) scale_own_features();
  }

  [[nodiscard]] ADVEST_HD const RealRows& real() const { return state_.real; }
  [[nodiscard]] ADVEST_HD std::uint32_t n() const { return real().n; }
  [[nodiscard]] ADVEST_HD std::uint32_t groups() const { return plan.groups(n()); }
  [[nodiscard]] ADVEST_HD std::uint32_t copies(Purpose purpose) const {
    return plan.copies(purpose, n(), needs);
  }
  [[nodiscard]] ADVEST_HD double points(Purpose purpose) const {
    return static_cast<double>(plan.generated_rows(n())) * copies(purpose);
  }
  // The variance that simulation adds to a mean, as a share of what the real rows give it.
  [[nodiscard]] ADVEST_HD double noise(Purpose purpose) const {
    return plan.takes_nodes(purpose, needs) ? 0 : plan.noise(n(), copies(purpose));
  }

  ADVEST_HD void forget_failures() {
    for (std::uint32_t v = 0; v < Variants::capacity(plan); ++v) failures_[v] = false;
  }

  // Whether the simulator has failed at a variant, or the caller has stopped.
  [[nodiscard]] ADVEST_HD bool failed(std::uint32_t v) const {
    return failures_[variants.is_tangent(v) ? 0 : v] || stopped();
  }

  // Whether the variants lie so near the first that their curves follow from its own.
  [[nodiscard]] ADVEST_HD bool linearises() const {
    return is_local(variants.slope()) && !list.own && !plan.series;
  }

  // Of a group.
  [[nodiscard]] ADVEST_HD PlacedOutcome* placed(std::uint32_t group) const {
    return state_.placed + std::size_t{group} * plan.d();
  }
  [[nodiscard]] ADVEST_HD Columns<float> weights(std::uint32_t group) const {
    return {state_.weights + group * state_.weights_size(), group_rows};
  }

  // Of the block in hand.
  [[nodiscard]] ADVEST_HD Columns<const double> outcomes() const { return columns_; }
  [[nodiscard]] ADVEST_HD Columns<const float> normal_scores() const { return block_.scores; }

  // With covariates, after a block of the group in hand's draws. Null if the rows count alike.
  [[nodiscard]] ADVEST_INLINE const float* row_masses() const {
    return real().masses == nullptr ? nullptr : row_masses_.data();
  }

  // Calls `use(group)` in up to `most` groups, which are spread evenly over the rows.
  template <class Use>
  ADVEST_HD void for_each_group(Use use, std::uint32_t most = ~0U) {
    const std::uint32_t step = stride(most);
    const Slice part = plan.q() > 0 ? slice : Slice{};
    const std::uint32_t end = part.end(groups());
    for (group_ = part.begin(groups()); group_ < end && !stopped(); group_ += step) {
      covariate_copies_ = 0;
      if (list.own) centre_own_features(group_);
      use(group_);
    }
  }

  [[nodiscard]] ADVEST_HD std::uint32_t stride(std::uint32_t most) const {
    return most >= groups() ? 1 : divide_up(groups(), most);
  }

  // Calls `use(variant, first_copy, copies)` with the outcomes of each block and variant, until it
  // has had `most` copies.
  template <class Use>
  ADVEST_HD void for_each_block(Purpose purpose, Use use, std::uint32_t most = ~0U) {
    const std::uint32_t total = copies(purpose);
    const std::uint32_t run = plan.series ? n() : total;
    const Slice part = plan.q() > 0 ? Slice{} : slice;
    const std::uint32_t blocks = divide_up(total, block_copies);
    const std::uint32_t end =
        clamped(part.end(blocks) * block_copies, 0, total < most ? total : most);
    if (group_ == 0 && slice.index == 0 && !plan.whole()) calls += variants.simulation_count();
    for (std::uint32_t first = part.begin(blocks) * block_copies, count = 0;
         first < end && !stopped(); first += count) {
      count = clamped(run - first % run, 1, clamped(end - first, 1, block_copies));
      const Position at{purpose, group_, first};
      const Block<double> plain = begin_block(at, count, total);
      for (std::uint32_t v = 0; v < variants.count(); ++v) {
        find_outcomes(at, plain, v);
        block_.with_rates = v == 0 && linearises();
        use(v, first, count);
      }
    }
  }

  // Calls `use(first_row, row_count)` with each block of the real rows that the group stands for.
  template <class Use>
  ADVEST_HD void for_each_real_block(Use use) {
    const std::uint32_t size = plan.q() > 0 ? group_rows : tile_size;
    const std::uint32_t blocks = divide_up(n(), size);
    const std::uint32_t end = plan.q() > 0 ? group_ + 1 : slice.end(blocks);
    for (std::uint32_t block = plan.q() > 0 ? group_ : slice.begin(blocks);
         block < end && !stopped(); ++block) {
      const std::uint32_t count = load_real(block * size, size);
      load_real_masses(block * size, count);
      use(block * size, count);
    }
  }

  // As one block.
  ADVEST_HD void load_sketch() {
    machine.stages.copy_columns({{real().sketch, 0}, columns_, 1, block_copies});
    block_.with_rates = has_masses_ = false;
  }

  // Of the outcomes in hand.
  ADVEST_CALL FeatureBlock find_curves(std::uint32_t copy_count) {
    block_.placed = placed(group_);
    block_.copies = copy_count;
    if (list.own) {
      own_.write(block_.count(), state_.own_scales, block_.curves);
    } else {
      machine.stages.find_curves(block_);
    }
    if (plan.series && list.first_summary > 0) {
      machine.stages.find_summary_curves(list.history, paths.past(), block_.count(),
                                         {block_.curves[list.first_summary], tile_stride});
    }
    return features();
  }

  // In its place, for a later variant of a sweep that linearises.
  [[nodiscard]] ADVEST_HD MovedBlock moved(std::uint32_t v) const {
    const bool exact = variants.is_tangent(v);
    return {block_, features(), exact ? columns_ : base_, exact ? tangent(v) : columns_,
            moved_leads_};
  }

 private:
  [[nodiscard]] ADVEST_HD bool stopped() const {
    return !on_device && machine.stopped != nullptr && machine.stopped(machine.context);
  }

  [[nodiscard]] ADVEST_HD FeatureBlock features() const {
    return {&list, block_.copies, block_.curves, weights(group_), has_masses_ ? masses_ : nullptr};
  }

  // Up to a whole group of rows from `first`. Places beyond the last row repeat it.
  template <class Real>
  ADVEST_INLINE void load(const Real* values, std::uint32_t first, std::uint32_t count,
                          Real* to) const {
    for (std::uint32_t at = 0; at < count; ++at) to[at] = values[std::size_t{first} + at];
    for (std::uint32_t at = count; at < padded_count(count); ++at) to[at] = to[count - 1];
  }

  // Of the group in hand.
  template <class Real>
  ADVEST_INLINE void load_group(const Real* values, Real* to) const {
    const std::uint32_t first = group_ * group_rows;
    load(values, first, clamped(n() - first, 1, group_rows), to);
  }

  // The real columns from `column` up to `end`, in `count` rows from `first`.
  ADVEST_CALL void load_columns(std::uint32_t column, std::uint32_t end, std::uint32_t first,
                                std::uint32_t count) {
    const Columns<const double> from = real().columns;
    if (count % group_rows == 0) {
      return machine.stages.copy_columns({{from[column] + first, from.stride},
                                          {columns_[column], tile_stride},
                                          end - column,
                                          count / group_rows});
    }
    for (std::uint32_t c = column; c < end; ++c) load(from[c], first, count, columns_[c]);
  }

  // For each of `copy_count` copies of the group in hand.
  ADVEST_CALL void load_covariates(std::uint32_t copy_count) {
    const std::uint32_t first = group_ * group_rows;
    load_columns(plan.d(), plan.d() + plan.covariates(), first,
                 clamped(n() - first, 1, group_rows));
    const Columns<double> loaded{columns_[plan.d()], tile_stride};
    machine.stages.copy_columns({loaded, loaded, plan.covariates(), copy_count, true});
  }

  // Returns how many of the `most` rows there are.
  ADVEST_CALL std::uint32_t load_real(std::uint32_t first, std::uint32_t most) {
    const std::uint32_t count = clamped(n() - first, 1, most);
    load_columns(0, plan.d() + (plan.series ? 0 : plan.covariates()), first, count);
    if (list.filters) paths.filter_real(real(), first, count, columns_);
    block_.with_rates = false;
    return count;
  }

  // Without covariates, it is their masses that leave out the places beyond the last row.
  ADVEST_CALL void load_real_masses(std::uint32_t first, std::uint32_t count) {
    const bool padded = plan.q() == 0 && count % group_rows != 0;
    has_masses_ = real().masses != nullptr || padded;
    if (real().masses != nullptr) load(real().masses, first, count, masses_);
    if (!padded) return;
    for (std::uint32_t at = real().masses == nullptr ? 0 : count; at < padded_count(count); ++at)
      masses_[at] = at < count ? 1 : 0;
  }

  // Loads what a block's variants have in common.
  ADVEST_CALL Block<double> begin_block(const Position& at, std::uint32_t count,
                                        std::uint32_t total) {
    if (plan.covariates() > 0 && !plan.series && covariate_copies_ < count) load_covariates(count);
    covariate_copies_ = count;
    const Nodes nodes = latents.nodes(at.purpose, total);
    const bool weighted = plan.q() > 0 && real().masses != nullptr && !is_design(at.purpose);
    has_masses_ = nodes.copies > 0 || weighted;
    if (weighted) load_group(real().masses, row_masses_.data());
    if (has_masses_) {
      machine.stages.find_masses(
          {nodes, group_ * group_rows, at.first_copy, count, weighted ? row_masses() : nullptr},
          masses_);
    }
    Block<double> plain{
        count * group_rows, {}, Columns<double>{columns_[plan.d()], tile_stride}, columns_};
    if (plan.whole()) {
      calls += whole_.prepare(at, variants, needs);
    } else {
      plain.latents = latents.block(at.purpose, at.group, at.first_copy, total);
    }
    return plain;
  }

  ADVEST_CALL void find_outcomes(const Position& at, Block<double> block, std::uint32_t v) {
    const std::uint32_t copy_count = block.count / group_rows;
    if (variants.is_tangent(v)) {
      if (!linearises()) machine.stages.copy_columns({tangent(v), columns_, plan.d(), copy_count});
      return;
    }
    if (v == 0 && variants.has_tangents()) block.slopes = slopes_;
    failures_[v] |= plan.whole() ? !whole_.read(at, copy_count, v, columns_)
                                 : !machine.simulate(machine.context, variants[v], block);
    if (list.filters) paths.filter(v, real(), at.first_copy % n(), copy_count, columns_);
    if (plan.gaps != 0) failures_[v] |= !apply_gaps(copy_count);
    if (v == 0 && variants.has_tangents()) {
      const std::uint32_t first = variants.simulation_count();
      machine.stages.move_along(block, {&plan, variants[first], variants.count() - first},
                                tangents_);
    } else if (v == 0 && linearises()) {
      machine.stages.copy_columns({columns_, base_, plan.d(), copy_count});
    }
  }

  [[nodiscard]] ADVEST_HD Columns<double> tangent(std::size_t v) const {
    return {tangents_[(v - variants.simulation_count()) * plan.d()], tile_stride};
  }

  // False if the simulator itself left out a value that the data have.
  ADVEST_CALL bool apply_gaps(std::uint32_t copy_count) {
    bool complete = true;
    for (std::uint32_t c = 0; c < plan.d(); ++c) {
      if (!list.outcomes[c].has_gaps) continue;
      ByRow real_values;
      load_group(real().columns[c], real_values.data());
      for (std::uint32_t at = 0; at < copy_count * group_rows; ++at) {
        const bool gap = std::isnan(real_values[at % group_rows]);
        complete &= gap || !std::isnan(columns_[c][at]);
        columns_[c][at] = gap ? not_a_number : columns_[c][at];
      }
    }
    return complete;
  }

  ADVEST_HD void centre_own_features(std::uint32_t group) {
    load_real(group * group_rows, group_rows);
    own_.centre();
  }

  ADVEST_CALL void scale_own_features() {
    double* const scales = state_.own_scales;
    for (std::uint32_t i = 0; i < plan.own_features; ++i) scales[i] = 0;
    centre_own_features(0);
    for (std::uint32_t first = 0; first < n(); first += tile_size)
      own_.add_sizes(load_real(first, tile_size), scales);
    for (std::uint32_t i = 0; i < plan.own_features; ++i)
      scales[i] = scales[i] == 0 ? 1 : n() / scales[i];
  }

  SweepState& state_;
  Calls whole_;
  bool* failures_;  // Of each variant.
  Columns<double> columns_;
  Columns<double> base_;  // The first variant's outcomes, while a narrow secant has their place.
  Columns<double> slopes_;
  Columns<double> tangents_;  // The outcomes along each.
  float* masses_;
  std::array<float, group_rows> row_masses_{};
  Columns<float> moved_leads_;
  OwnCurves own_;
  CurveBlock block_;

  std::uint32_t group_ = 0;
  std::uint32_t covariate_copies_ = 0;  // That are loaded for this group.
  bool has_masses_ = false;
};

}  // namespace advest::adapted
