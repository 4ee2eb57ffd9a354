// The calls to a simulator that makes a whole sample at a time. Their outcomes are kept, so a sweep
// reads them a block at a time, and one that comes back to a value of theta makes no new call.
#pragma once

#include <cstddef>
#include <cstdint>

#include "latents.hpp"
#include "variants.hpp"

namespace advest::adapted {

// Where a sweep stands. In a series, copies are periods of one group of paths after another.
struct Position {
  Purpose purpose;
  std::uint32_t group;
  std::uint32_t first_copy;
};

class Calls {
 public:
  ADVEST_HD Calls(const Plan& plan, const Machine& machine, Latents& latents, Arena& arena)
      : plan_(plan),
        machine_(machine),
        latents_(latents),
        slot_count_(plan.whole() ? slots_needed(plan) : 0),
        capacity_(plan.whole() ? capacity(plan) : 0),
        slots_(arena.make<Slot>(slot_count_)),
        chosen_(arena.make<std::uint32_t>(slot_count_)),
        calls_(arena.make<BlackBoxCall>(slot_count_)),
        thetas_{arena.make<double>(std::size_t{slot_count_} * plan.shape.p), plan.shape.p},
        outcomes_{arena.take<double>(slot_count_ * capacity_ * plan.d()).data(),
                  capacity_ * plan.d()},
        inputs_(arena.take<double>(capacity_ * (plan.shape.latents + plan.covariates())).data()) {}

  // It forgets every call so far.
  ADVEST_HD void use(const RealRows& rows) {
    real_ = rows;
    filled_ = {};
    for (std::uint32_t i = 0; i < slot_count_; ++i) slots_[i] = {};
  }

  // Has every variant's outcomes at hand for the block, and returns the number of calls it took.
  ADVEST_HD std::uint32_t prepare(const Position& at, const Variants& variants,
                                  const DrawNeeds& needs) {
    const Layout layout = layout_at(at, needs);
    if (at.first_copy > 0 && layout == layout_) return 0;
    layout_ = layout;
    ++clock_;
    for (std::uint32_t v = 0; v < variants.count(); ++v) find(variants[v]);
    std::uint32_t count = 0;
    for (std::uint32_t v = 0; v < variants.count(); ++v) {
      chosen_[v] = find(variants[v]);
      if (chosen_[v] < slot_count_) continue;
      const std::uint32_t slot = chosen_[v] = claim(variants[v]);
      calls_[count++] = {thetas_[slot], outcomes_[slot]};
    }
    if (count > 0) make_calls(count);
    return count;
  }

  // Copies a block of a variant's outcomes. False if that call failed.
  ADVEST_HD bool read(const Position& at, std::uint32_t copies, std::uint32_t v,
                      Columns<double> to) const {
    const bool failed = slots_[chosen_[v]].failed;
    const Columns<const double> from{outcomes_[chosen_[v]] + offset(at), point_count()};
    const std::size_t step = plan_.series ? paths() : group_rows;
    for (std::uint32_t c = 0; c < plan_.d(); ++c) {
      for (std::uint32_t copy = 0; copy < copies; ++copy)
        copy_group(from[c] + copy * step, to[c] + std::size_t{copy} * group_rows);
      for (std::uint32_t i = 0; failed && i < copies * group_rows; ++i) to[c][i] = not_a_number;
    }
    return !failed;
  }

 private:
  // The points of one call. A stage's design goes with its other draws, which halves the calls. A
  // sample that is too large for that is taken a window of blocks at a time.
  struct Layout {
    Purpose purpose{};
    std::uint32_t copies = 0;
    std::uint32_t design_copies = 0;  // These come first.
    std::uint32_t first_block = 0;
    std::uint32_t end_block = 0;

    bool operator==(const Layout&) const = default;
  };

  struct Slot {
    Layout layout{};
    std::uint64_t last_use = 0;
    bool failed = false;
  };

  // A descent takes a few steps before it comes back to where it began.
  static constexpr std::uint32_t slots_needed(const Plan& plan) {
    return Variants::capacity(plan) + 3;
  }

  // In points.
  ADVEST_HD static std::size_t capacity(const Plan& plan) {
    double most = 0;
    for (const std::uint32_t n : {plan.setup.n, clamped(plan.setup.n, 1, thinned_rows)}) {
      for (const Purpose purpose : {Purpose::pilot, Purpose::adapting, Purpose::solving}) {
        const auto copies = [&](Purpose each) { return plan.copies_max(each, n); };
        const double design = purpose == Purpose::solving ? 0 : copies(design_of(purpose));
        most =
            std::fmax(most, plan.series ? 1.0 * plan.paths(purpose, n) * (n + plan.burn)
                                        : (copies(purpose) + design) * plan.groups(n) * group_rows);
      }
    }
    const double columns = slots_needed(plan) * plan.d() + plan.shape.latents + plan.covariates();
    const double window = clamped(0x1p24 / columns, 1 << 14, 1 << 19);
    return static_cast<std::size_t>(plan.series ? most : std::fmin(most, window));
  }

  [[nodiscard]] ADVEST_HD Layout layout_at(const Position& at, const DrawNeeds& needs) const {
    const auto copies = [&](Purpose purpose) { return plan_.copies(purpose, real_.n, needs); };
    const Purpose main = draws_of(at.purpose);
    if (plan_.series) return {main, copies(main)};
    const std::uint32_t groups = plan_.groups(real_.n);
    const std::uint32_t design = main == Purpose::solving ? 0 : copies(design_of(main));
    if ((std::size_t{copies(main)} + design) * groups * group_rows <= capacity_)
      return {main, copies(main), design, 0, groups * divide_up(copies(main), block_copies)};

    const std::uint32_t own = copies(at.purpose);
    const std::uint32_t per_group = divide_up(own, block_copies);
    const auto size =
        static_cast<std::uint32_t>(capacity_ / group_rows / clamped(own, 1, block_copies));
    const std::uint32_t first = (at.group * per_group + at.first_copy / block_copies) / size * size;
    return {at.purpose, own, 0, first, clamped(first + size, 1, groups * per_group)};
  }

  [[nodiscard]] ADVEST_HD std::uint32_t paths() const {
    return layout_.copies / real_.n * group_rows;
  }
  [[nodiscard]] ADVEST_HD Position position_of(std::uint32_t block) const {
    const std::uint32_t per_group = divide_up(layout_.copies, block_copies);
    return {layout_.purpose, block / per_group, block % per_group * block_copies};
  }
  [[nodiscard]] ADVEST_HD std::size_t point_count() const {
    return plan_.series ? std::size_t{paths()} * (real_.n + plan_.burn)
                        : offset(position_of(layout_.end_block));
  }

  // Of a block's first point.
  [[nodiscard]] ADVEST_HD std::size_t offset(const Position& at) const {
    if (plan_.series) {
      return std::size_t{plan_.burn + at.first_copy % real_.n} * paths() +
             std::size_t{at.first_copy / real_.n} * group_rows;
    }
    const auto before = [](const Position& block, std::size_t copies) {
      return (block.group * copies + block.first_copy) * group_rows;
    };
    if (at.purpose != layout_.purpose) return before(at, layout_.design_copies);
    return before({{}, plan_.groups(real_.n), 0}, layout_.design_copies) +
           before(at, layout_.copies) - before(position_of(layout_.first_block), layout_.copies);
  }

  // It is `slot_count_` if no slot has this theta.
  ADVEST_HD std::uint32_t find(const double* theta) {
    for (std::uint32_t slot = 0; slot < slot_count_; ++slot) {
      bool same = slots_[slot].layout == layout_;
      for (std::uint32_t j = 0; j < plan_.shape.p && same; ++j) same = thetas_[slot][j] == theta[j];
      if (!same) continue;
      slots_[slot].last_use = clock_;
      return slot;
    }
    return slot_count_;
  }

  ADVEST_HD std::uint32_t claim(const double* theta) {
    std::uint32_t oldest = 0;
    for (std::uint32_t slot = 1; slot < slot_count_; ++slot)
      oldest = slots_[slot].last_use < slots_[oldest].last_use ? slot : oldest;
    slots_[oldest] = {layout_, clock_};
    for (std::uint32_t j = 0; j < plan_.shape.p; ++j) thetas_[oldest][j] = theta[j];
    return oldest;
  }

  ADVEST_HD void make_calls(std::uint32_t count) {
    if (!(filled_ == layout_)) plan_.series ? fill_periods() : fill_rows();
    filled_ = layout_;
    const CallInputs inputs{point_count(), plan_.series ? paths() : 0, inputs_,
                            inputs_ + plan_.shape.latents * point_count(),
                            seed_from(latents_.stream(layout_.purpose), layout_.first_block)};
    machine_.black_box.simulate(machine_.black_box.context, inputs, calls_, count);
    for (std::uint32_t i = 0; i < count; ++i)
      slots_[(calls_[i].theta - thetas_.first) / plan_.shape.p].failed = calls_[i].failed;
  }

  // `row(copy, lane)` is the real row whose covariates a point has.
  template <class Row>
  ADVEST_HD void fill_block(const Position& at, std::uint32_t total, std::size_t first,
                            std::size_t step, Row row) {
    const Columns<const double> drawn = latents_.block(at.purpose, at.group, at.first_copy, total);
    const Columns<double> to{inputs_ + first, point_count()};
    const std::uint32_t latents = plan_.shape.latents;
    for (std::uint32_t copy = 0; copy < clamped(total - at.first_copy, 1, block_copies); ++copy) {
      for (std::uint32_t c = 0; c < latents; ++c)
        copy_group(drawn[c] + std::size_t{copy} * group_rows, to[c] + copy * step);
      for (std::uint32_t c = 0; c < plan_.covariates(); ++c) {
        for (std::uint32_t lane = 0; lane < group_rows; ++lane)
          to[latents + c][copy * step + lane] = real_.columns[plan_.d() + c][row(copy, lane)];
      }
    }
  }

  ADVEST_HD void fill_rows() {
    const auto fill = [&](const Position& at, std::uint32_t total) {
      fill_block(at, total, offset(at), group_rows, [&](std::uint32_t, std::uint32_t lane) {
        const std::uint32_t row = at.group * group_rows + lane;
        return row < real_.n ? row : real_.n - 1;
      });
    };
    for (std::uint32_t group = 0; group < plan_.groups(real_.n); ++group) {
      for (std::uint32_t first = 0; first < layout_.design_copies; first += block_copies)
        fill({design_of(layout_.purpose), group, first}, layout_.design_copies);
    }
    for (std::uint32_t block = layout_.first_block; block < layout_.end_block; ++block)
      fill(position_of(block), layout_.copies);
  }

  // The burn-in has the first period's covariates.
  ADVEST_HD void fill_periods() {
    const std::uint32_t periods = plan_.burn + real_.n;
    for (std::uint32_t group = 0; group < paths() / group_rows; ++group) {
      for (std::uint32_t first = 0; first < periods; first += block_copies) {
        fill_block({layout_.purpose, group, first}, periods,
                   std::size_t{first} * paths() + std::size_t{group} * group_rows, paths(),
                   [&](std::uint32_t copy, std::uint32_t) {
                     return first + copy < plan_.burn ? 0 : first + copy - plan_.burn;
                   });
      }
    }
  }

  const Plan& plan_;
  const Machine& machine_;
  Latents& latents_;
  std::uint32_t slot_count_;
  std::size_t capacity_;
  Slot* slots_;
  std::uint32_t* chosen_;  // Each variant's slot.
  BlackBoxCall* calls_;
  Columns<double> thetas_;  // These two have a column for each slot.
  Columns<double> outcomes_;
  double* inputs_;  // The latents, and then the covariates.

  RealRows real_{};
  Layout layout_{};  // Of the block in hand.
  Layout filled_{};  // Of the inputs.
  std::uint64_t clock_ = 0;
};

}  // namespace advest::adapted
