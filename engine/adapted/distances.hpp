// How far each variant's curves lie from those of the one before, point by point.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "sweeper.hpp"

namespace advest::adapted {

class Distances {
 public:
  ADVEST_HD Distances(Sweeper& sweeper, Arena& arena)
      : sweeper_(sweeper),
        earlier_(take_rows<float>(arena, sweeper.list.curve_capacity)),
        by_curve_(take_rows<float>(arena, sweeper.list.curve_capacity, group_rows)),
        values_(arena.make<double>(Variants::capacity(sweeper.plan))) {}

  ADVEST_CALL void find(Purpose purpose, std::uint32_t most_groups = ~0U) {
    const FeatureList& list = sweeper_.list;
    const std::uint32_t count = sweeper_.variants.count();
    for (std::uint32_t v = 0; v < count; ++v) values_[v] = 0;
    double points = 0;
    sweeper_.forget_failures();
    const auto add = [&](std::uint32_t v, std::uint32_t, std::uint32_t copies) {
      sweeper_.machine.stages.find_distances(sweeper_.find_curves(copies), earlier_, by_curve_);
      for (std::uint32_t i = 0; i < list.curve_count && v > 0; ++i)
        values_[v] += total(by_curve_[i]);
    };
    sweeper_.for_each_group(
        [&](std::uint32_t) {
          points += sweeper_.copies(purpose) * group_rows;
          sweeper_.for_each_block(purpose, add);
        },
        most_groups);
    const double share = list.d / (points * list.curve_count);
    for (std::uint32_t v = 1; v < count; ++v) {
      const bool failed = sweeper_.failed(v - 1) || sweeper_.failed(v);
      values_[v] = failed ? not_a_number : std::sqrt(share * values_[v]);
    }
  }

  // A root mean square, for each outcome.
  [[nodiscard]] ADVEST_HD double operator[](std::uint32_t v) const { return values_[v]; }

 private:
  Sweeper& sweeper_;
  Columns<float> earlier_;
  Columns<float> by_curve_;
  double* values_;
};

}  // namespace advest::adapted
