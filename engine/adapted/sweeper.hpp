// Goes through a sample a group of rows at a time: it simulates each block of a group's copies, or
// loads its real outcomes, and turns outcomes into curves.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "calls.hpp"
#include "paths.hpp"

namespace advest::adapted {

class Sweeper {
 public:
  const Plan& plan;
  const Machine& machine;
  FeatureList list;
  Variants variants;
  Latents latents;
  Paths paths;

  DrawNeeds needs;
  bool filters_by_data = false;  // A series' filter is fitted to the real path, not the model's.
  bool unaligned = false;        // The least move of theta gives other points altogether.
  std::uint32_t calls = 0;       // Of the simulator, each on a whole sample.

  ADVEST_HD Sweeper(const Plan& fit_plan, const Machine& back_end, Arena& arena)
      : plan(fit_plan),
        machine(back_end),
        list(FeatureList::carve(arena, plan)),
        variants(plan, arena),
        latents(plan, machine, arena),
        paths(plan, machine, list, arena),
        whole_(plan, machine, latents, arena),
        failures_(arena.make<bool>(Variants::capacity(plan))),
        placed_(
            arena.take<PlacedOutcome>(std::size_t{plan.groups(plan.setup.n)} * plan.d()).data()),
        weights_(arena.take<float>(plan.groups(plan.setup.n) * weights_size()).data()),
        columns_(take_rows<double>(arena, plan.d() + plan.covariates() + plan.own_features)),
        base_(take_rows<double>(arena, plan.d())),
        slopes_(take_rows<double>(arena, std::size_t{plan.d()} * plan.shape.p)),
        own_centres_(take_rows<double>(arena, plan.own_features, group_rows)),
        own_scales_(arena.make<double>(plan.own_features)),
        block_{.list = &list,
               .placed = nullptr,
               .copies = 0,
               .outcomes = columns_,
               .deviations = take_rows<double>(arena, plan.d()),
               .wide = take_rows<double>(arena, lead_count_max + 2),
               .scores = take_rows<float>(arena, plan.d() + 1),
               .curves = take_rows<float>(arena, list.curve_capacity)} {}

  Sweeper(const Sweeper&) = delete;

  // The rows' weights are for the caller to fill in.
  ADVEST_HD void use(const RealRows& rows) {
    real_ = rows;
    whole_.use(rows);
    if (plan.own_features > 0) scale_own_features();
  }

  [[nodiscard]] ADVEST_HD const RealRows& real() const { return real_; }
  [[nodiscard]] ADVEST_HD std::uint32_t n() const { return real_.n; }
  [[nodiscard]] ADVEST_HD std::uint32_t groups() const { return plan.groups(n()); }
  [[nodiscard]] ADVEST_HD std::uint32_t copies(Purpose purpose) const {
    return plan.copies(purpose, n(), needs);
  }
  [[nodiscard]] ADVEST_HD double points(Purpose purpose) const {
    return static_cast<double>(plan.generated_rows(n())) * copies(purpose);
  }

  ADVEST_HD void forget_failures() {
    for (std::uint32_t v = 0; v < Variants::capacity(plan); ++v) failures_[v] = false;
  }

  // Whether the simulator has failed at a variant, or the caller has stopped.
  [[nodiscard]] ADVEST_HD bool failed(std::uint32_t v) const {
    return failures_[variants.is_tangent(v) ? 0 : v] || stopped();
  }

  // Of a group.
  [[nodiscard]] ADVEST_HD PlacedOutcome* placed(std::uint32_t group) const {
    return placed_ + std::size_t{group} * plan.d();
  }
  [[nodiscard]] ADVEST_HD Columns<float> weights(std::uint32_t group) const {
    return {weights_ + group * weights_size(), group_rows};
  }

  // Of the block in hand.
  [[nodiscard]] ADVEST_HD Columns<const double> outcomes() const { return columns_; }
  [[nodiscard]] ADVEST_HD Columns<const float> normal_scores() const { return block_.scores; }

  // Calls `use()` in up to `most` groups, which are spread evenly over the rows.
  template <class Use>
  ADVEST_HD void for_each_group(Use use, std::uint32_t most = ~0U) {
    const std::uint32_t step = stride(most);
    for (group_ = 0; group_ < groups() && !stopped(); group_ += step) {
      covariate_copies_ = 0;
      if (list.own && plan.q() > 0) centre_own_features();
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
    if (group_ == 0 && !plan.whole()) calls += variants.simulation_count();
    for (std::uint32_t first = 0, count = 0; first < total && first < most && !stopped();
         first += count) {
      count = clamped(run - first % run, 1, block_copies);
      const Position at{purpose, group_, first};
      load_covariates(count);
      Block<double> plain{
          count * group_rows, {}, Columns<double>{columns_[plan.d()], tile_stride}, columns_};
      if (plan.whole()) {
        calls += whole_.prepare(at, variants, needs);
      } else {
        plain.latents = latents.block(purpose, group_, first, total);
      }
      for (std::uint32_t v = 0; v < variants.count(); ++v) {
        plan.whole() ? read(at, count, v) : simulate(plain, v);
        use(v, first, count);
      }
    }
  }

  // Calls `use(first_row, row_count)` with each block of the real rows that the group stands for.
  template <class Use>
  ADVEST_HD void for_each_real_block(Use use) {
    if (plan.q() > 0) return use(group_ * group_rows, load_real(group_ * group_rows, group_rows));
    float* const present = weights(0)[0];
    for (std::uint32_t first = 0; first < n() && !stopped();) {
      // The last few rows have a block to themselves, whose other lanes have no weight.
      const std::uint32_t whole = (n() - first) / group_rows * group_rows;
      const std::uint32_t count = load_real(first, clamped(whole, group_rows, tile_size));
      for (std::uint32_t lane = count; lane < group_rows; ++lane) present[lane] = 0;
      use(first, count);
      first += count;
    }
    for (std::uint32_t lane = 0; lane < group_rows; ++lane) present[lane] = 1;
  }

  // Of the outcomes in hand.
  ADVEST_HD FeatureBlock find_curves(std::uint32_t copy_count) {
    block_.placed = placed(group_);
    block_.copies = copy_count;
    if (list.own) {
      find_own_curves();
    } else {
      machine.stages.find_curves(block_);
    }
    if (list.first_summary > 0) {
      machine.stages.find_summary_curves(list.history, paths.past(), copy_count * group_rows,
                                         {block_.curves[list.first_summary], tile_stride});
    }
    return {&list, copy_count, block_.curves, weights(group_)};
  }

 private:
  [[nodiscard]] ADVEST_HD std::size_t weights_size() const {
    return std::size_t{list.weight_count()} * group_rows;
  }

  [[nodiscard]] ADVEST_HD bool stopped() const { return machine.stopped(machine.context); }

  // Places beyond the last row repeat it.
  ADVEST_HD void load_column(std::uint32_t c, std::uint32_t first, std::uint32_t count) {
    const double* const values = real_.columns[c];
    for (std::uint32_t i = 0; i < count; ++i)
      columns_[c][i] = values[first + i < n() ? first + i : n() - 1];
  }

  ADVEST_HD void load_covariates(std::uint32_t copy_count) {
    if (covariate_copies_ >= copy_count) return;
    for (std::uint32_t c = plan.d(); c < plan.d() + plan.q(); ++c) {
      load_column(c, group_ * group_rows, group_rows);
      double* const values = columns_[c];
      for (std::uint32_t i = group_rows; i < copy_count * group_rows; ++i)
        values[i] = values[i - group_rows];
    }
    covariate_copies_ = copy_count;
  }

  // Returns how many of the `count` rows there are.
  ADVEST_HD std::uint32_t load_real(std::uint32_t first, std::uint32_t count) {
    for (std::uint32_t c = 0; c < plan.d() + plan.q(); ++c) load_column(c, first, count);
    if (list.filters) paths.filter_real(real_, first, count, columns_);
    return clamped(n() - first, 0, count);
  }

  ADVEST_HD void read(const Position& at, std::uint32_t copy_count, std::uint32_t v) {
    failures_[v] |= !whole_.read(at, copy_count, v, columns_);
    if (list.filters) paths.filter(v, real_, at.first_copy % n(), copy_count, columns_);
  }

  ADVEST_HD void simulate(const Block<double>& plain, std::uint32_t v) {
    Block<double> derived = plain;
    derived.outcomes = base_;
    derived.slopes = slopes_;
    if (variants.is_tangent(v))
      return machine.stages.move_along(derived, plan, variants[v], columns_);
    if (v > 0 || !variants.has_tangents()) {
      failures_[v] |= !machine.simulator(variants[v], plain);
      return;
    }
    failures_[v] |= !machine.simulator(variants[v], derived);
    for (std::uint32_t c = 0; c < plan.d(); ++c) {
      for (std::uint32_t i = 0; i < plain.count; ++i) columns_[c][i] = base_[c][i];
    }
  }

  // The model writes them after the outcomes and the covariates.
  ADVEST_HD Columns<const double> own_features(std::uint32_t count) {
    Shape shape = plan.shape;
    shape.rows.columns = 0;
    shape.rows.features = plan.d() + plan.q() - 1;
    machine.run_formulas({Pass::variance, Role::real},
                         {columns_.first, count, shape, {}, columns_});
    return {columns_[plan.d() + plan.q()], tile_stride};
  }

  // Single precision needs them centred, and of a moderate size.
  ADVEST_HD void scale_own_features() {
    for (std::uint32_t i = 0; i < plan.own_features; ++i) own_scales_[i] = 0;
    for (std::uint32_t first = 0; first < n(); first += tile_size) {
      const std::uint32_t count = load_real(first, tile_size);
      const Columns<const double> values = own_features(count);
      for (std::uint32_t i = 0; i < plan.own_features; ++i) {
        for (std::uint32_t lane = 0; lane < group_rows && first == 0; ++lane)
          own_centres_[i][lane] = values[i][0];
        for (std::uint32_t at = 0; at < count; ++at)
          own_scales_[i] += std::abs(values[i][at] - own_centres_[i][0]);
      }
    }
    for (std::uint32_t i = 0; i < plan.own_features; ++i)
      own_scales_[i] = own_scales_[i] == 0 ? 1 : n() / own_scales_[i];
  }

  // Covariates may move a feature far more than the noise does, so each row has its own centre.
  ADVEST_HD void centre_own_features() {
    load_real(group_ * group_rows, group_rows);
    const Columns<const double> values = own_features(group_rows);
    for (std::uint32_t i = 0; i < plan.own_features; ++i) {
      for (std::uint32_t lane = 0; lane < group_rows; ++lane)
        own_centres_[i][lane] = values[i][lane];
    }
  }

  ADVEST_HD void find_own_curves() {
    const std::uint32_t count = block_.copies * group_rows;
    const Columns<const double> values = own_features(count);
    for (std::uint32_t i = 0; i < plan.own_features; ++i) {
      for (std::uint32_t at = 0; at < count; at += group_rows) {
        for (std::uint32_t lane = 0; lane < group_rows; ++lane) {
          block_.curves[i][at + lane] =
              static_cast<float>((values[i][at + lane] - own_centres_[i][lane]) * own_scales_[i]);
        }
      }
    }
  }

  Calls whole_;
  bool* failures_;  // Of each variant.
  PlacedOutcome* placed_;
  float* weights_;
  Columns<double> columns_;
  Columns<double> base_;  // The outcomes that tangents start from.
  Columns<double> slopes_;
  Columns<double> own_centres_;
  double* own_scales_;
  CurveBlock block_;

  RealRows real_{};
  std::uint32_t group_ = 0;
  std::uint32_t covariate_copies_ = 0;  // That are loaded for this group.
};

}  // namespace advest::adapted
