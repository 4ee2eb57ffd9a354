// The weights by which leads are multiplied in each row: the covariates, and the main other ways in
// which probes move a row's leads. Those *sensitivities* make up for any index that is not linear.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "moments.hpp"

namespace advest::adapted {

class RowWeights {
 public:
  ADVEST_HD RowWeights(Crew& crew, Moments& moments, Arena& arena)
      : crew_(crew),
        sweeper_(crew.sweepers[0]),
        moments_(moments),
        list_(sweeper_.list),
        p_(sweeper_.plan.p()),
        sampled_groups_(sampled_groups(sweeper_)),
        moves_(reserve_rows<float>(arena, list_.q > 0 ? sampled_groups_ + sweeper_.plan.threads : 0,
                                   moves_size())),
        inputs_(take_rows<float>(arena, sweeper_.plan.threads,
                                 std::size_t{input_count_max()} * group_rows)),
        mixes_(
            arena.make<float>(std::size_t{list_.d} * list_.sensitivities_max * input_count_max())),
        gram_(sweeper_.machine, arena, input_count_max()),
        directions_(dense(arena, 1 + list_.q + list_.sensitivities_max, input_count_max())),
        images_(dense(arena, directions_.rows(), input_count_max())),
        direction_(column(arena, input_count_max())),
        image_(column(arena, input_count_max())),
        factor_(dense(arena, list_.q, list_.q)),
        deviations_(dense(arena, list_.q, group_rows)) {}

  // Makes the sweeper's covariates uncorrelated and of unit variance. They are never clipped.
  ADVEST_CALL void orthonormalise() {
    const std::uint32_t q = list_.q;
    const std::uint32_t n = sweeper_.n();
    Column& means = direction_.reshape(q);
    for (std::uint32_t c = 0; c < q; ++c) {
      const double* const values = sweeper_.real().columns[list_.d + c];
      means[c] =
          values[0] + sum_of(n, [values](std::size_t row) { return values[row] - values[0]; }) / n;
    }
    const auto load = [&](std::uint32_t group) {
      const std::uint32_t count = clamped(n - group * group_rows, 1, group_rows);
      if (count < group_rows) deviations_.clear();
      for (std::uint32_t c = 0; c < q; ++c) {
        const double* const from =
            sweeper_.real().columns[list_.d + c] + std::size_t{group} * group_rows;
        double* const to = &deviations_(c, 0);
        const double mean = means[c];
        for (std::size_t lane = 0; lane < count; ++lane) to[lane] = from[lane] - mean;
      }
    };
    factor_.clear();
    for (std::uint32_t group = 0; group < sweeper_.groups(); ++group) {
      load(group);
      for (std::uint32_t c = 0; c < q; ++c) {
        for (std::uint32_t b = 0; b <= c; ++b)
          factor_(b, c) += sum_of_products(&deviations_(b, 0), &deviations_(c, 0), group_rows) / n;
      }
    }
    cholesky(factor_, 1e-13, image_.reshape(q));
    for (std::uint32_t group = 0; group < sweeper_.groups(); ++group) {
      load(group);
      if (q > 0) sweeper_.machine.stages.decorrelate_rows(&factor_, &deviations_[0], group_rows);
      const Columns<float> weights = sweeper_.weights(group);
      for (std::uint32_t lane = 0; lane < group_rows; ++lane)
        weights[0][lane] = q == 0 || group * group_rows + lane < n ? 1 : 0;
      for (std::size_t i = 0; i < deviations_.size(); ++i)
        weights[1][i] = static_cast<float>(deviations_[i]);
    }
  }

  // The sweeper must list the leads, and its variants lie around a point.
  ADVEST_CALL void find_sensitivities(Purpose design) {
    const std::uint32_t stride = sweeper_.stride(sampled_groups_);
    sweeper_.for_each_group(
        [&](std::uint32_t group) { find_moves(0, design, moves_[group / stride]); },
        sampled_groups_);
    std::uint32_t found = 0;
    for (std::uint32_t c = 0; c < list_.d; ++c) found += find_mix(c, stride);
    if (found == 0) return;
    crew_.for_each_group([&](std::uint32_t thread, std::uint32_t group) {
      const bool sampled = group % stride == 0;
      float* const moves = moves_[sampled ? group / stride : sampled_groups_ + thread];
      if (!sampled) find_moves(thread, design, moves);
      const Columns<float> inputs{inputs_[thread], group_rows};
      for (std::uint32_t c = 0; c < list_.d; ++c) {
        gather(c, group, moves, inputs);
        sweeper_.machine.stages.combine(
            {mix_of(c), list_.outcomes[c].sensitivity_count, input_count(c)}, inputs, group_rows,
            {sweeper_.weights(group)[list_.sensitivity(c, 0)], group_rows});
      }
    });
  }

 private:
  // Their moves are kept, in a few megabytes at most.
  ADVEST_HD static std::uint32_t sampled_groups(const Sweeper& sweeper) {
    const Plan& plan = sweeper.plan;
    const std::uint32_t most = clamped(8192.0 / (plan.d() * plan.p()), 16, 64);
    return clamped(plan.groups(plan.setup.n), 1, most);
  }

  [[nodiscard]] ADVEST_HD std::size_t moves_size() const {
    return std::size_t{list_.d} * lead_count_max * p_ * group_rows;
  }

  // A sensitivity is a mix of 1, the covariates, and the moves of an outcome's leads.
  [[nodiscard]] ADVEST_HD std::uint32_t input_count_max() const {
    return list_.q > 0 ? 1 + list_.q + lead_count_max * p_ : 0;
  }
  [[nodiscard]] ADVEST_HD std::uint32_t input_count(std::uint32_t c) const {
    return 1 + list_.q + list_.outcomes[c].lead_count() * p_;
  }
  [[nodiscard]] ADVEST_HD float* mix_of(std::size_t c) const {
    return mixes_ + c * list_.sensitivities_max * input_count_max();
  }

  // A few strata of one latent show how a move differs by row, unless outcomes jump. A pilot cannot
  // yet be sure that they do not.
  [[nodiscard]] ADVEST_CALL std::uint32_t copies_max(Purpose design) const {
    if (sweeper_.plan.shape.latents != 1 || list_.has_flags_or_grids()) return ~0U;
    return sweeper_.needs.smooth ? 8 : design == Purpose::rough_design ? 16 : ~0U;
  }

  ADVEST_CALL void find_moves(std::uint32_t thread, Purpose design, float* moves) {
    Tally& tally = moments_.tallies[thread];
    tally.add_generated(design,
                        {.by_row = sweeper_.variants.count(), .copies_max = copies_max(design)});
    const std::size_t size = std::size_t{list_.lead_count} * group_rows;
    for (std::uint32_t j = 0; j < p_; ++j) tally.write_row_changes(j, moves + j * size);
    for (std::size_t i = 0; i < p_ * size; ++i) moves[i] = std::isnan(moves[i]) ? 0 : moves[i];
  }

  ADVEST_CALL void gather(std::uint32_t c, std::uint32_t group, const float* moves,
                          Columns<float> to) const {
    const Outcome& outcome = list_.outcomes[c];
    std::uint32_t next = 0;
    const auto take = [&](const float* rows, std::uint32_t count) {
      for (std::uint32_t i = 0; i < count; ++i, ++next, rows += group_rows)
        copy_group(rows, to[next]);
    };
    take(sweeper_.weights(group)[0], 1 + list_.q);
    for (std::size_t j = 0; j < p_; ++j)
      take(moves + (j * list_.lead_count + outcome.first_lead) * group_rows, outcome.lead_count());
  }

  // The principal components of what the covariates leave of the moves, by power iteration.
  ADVEST_CALL std::uint32_t find_mix(std::uint32_t c, std::uint32_t stride) {
    const std::uint32_t size = input_count(c);
    const std::uint32_t fixed = 1 + list_.q;
    gram_.begin(size);
    for (std::uint32_t group = 0; group < sweeper_.groups(); group += stride) {
      gather(c, group, moves_[group / stride], gram_.room(group_rows));
    }
    gram_.end(static_cast<double>(divide_up(sweeper_.groups(), stride)) * group_rows);
    const Dense& gram = gram_.mean();
    directions_.reshape(0, size);
    images_.reshape(0, size);
    direction_.reshape(size);
    image_.reshape(size);
    for (std::uint32_t i = 0; i < (list_.weighs_by_covariates() ? fixed : 1); ++i) {
      direction_ = column_of(identity(size), i);
      if (const double variance = orthogonalise(); variance > 1e-4) keep(variance);
    }

    double total = 0;
    for (std::uint32_t i = fixed; i < size; ++i) total += gram(i, i);
    const auto left = [&](std::uint32_t i) {
      return gram(i, i) - squared_norm(column_of(images_, i));
    };
    std::uint32_t& count = list_.outcomes[c].sensitivity_count;
    for (count = 0; count < list_.sensitivities_max && size > fixed; ++count) {
      std::uint32_t largest = fixed;
      for (std::uint32_t i = fixed; i < size; ++i) largest = left(i) > left(largest) ? i : largest;
      direction_ = column_of(identity(size), largest);
      double variance = orthogonalise();
      for (int step = 0; step < 6 && variance > 0; ++step) {
        for (std::uint32_t i = 0; i < fixed; ++i) image_[i] = 0;
        direction_ = (1 / norm(image_)) * image_;
        variance = orthogonalise();
      }
      if (!(variance > 1e-3 * total / p_)) break;
      keep(variance);
      for (std::uint32_t i = 0; i < size; ++i)
        mix_of(c)[count * size + i] = static_cast<float>(directions_(directions_.rows() - 1, i));
    }
    return count;
  }

  // Makes the direction's mix uncorrelated with those that are kept, and returns its mean square.
  ADVEST_CALL double orthogonalise() {
    for (std::size_t i = 0; i < directions_.rows(); ++i) {
      direction_ = direction_ - dot(row_of(images_, i), direction_) * row_of(directions_, i);
    }
    image_ = gram_.mean() * direction_;
    return dot(direction_, image_);
  }

  ADVEST_CALL void keep(double variance) {
    const std::size_t row = directions_.rows();
    directions_.reshape(row + 1, direction_.size());
    images_.reshape(row + 1, direction_.size());
    for (std::size_t i = 0; i < direction_.size(); ++i) {
      directions_(row, i) = direction_[i] / std::sqrt(variance);
      images_(row, i) = image_[i] / std::sqrt(variance);
    }
  }

  Crew& crew_;
  Sweeper& sweeper_;
  Moments& moments_;
  FeatureList& list_;
  std::uint32_t p_;
  std::uint32_t sampled_groups_;
  Columns<float> moves_;  // For each sampled group and each thread: by probe, lead and lane.
  Columns<float> inputs_;
  float* mixes_;
  GramSum gram_;
  Dense directions_;  // One in each row.
  Dense images_;      // Each of those times the Gram matrix.
  Column direction_;
  Column image_;
  Dense factor_;
  Dense deviations_;
};

}  // namespace advest::adapted
