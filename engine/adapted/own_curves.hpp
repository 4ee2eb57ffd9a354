// A model's own features as curves. Single precision needs them centred, and of a moderate size.
#pragma once

#include <cmath>
#include <cstdint>

#include "stages.hpp"

namespace advest::adapted {

class OwnCurves {
 public:
  // `columns` holds a block's outcomes and covariates, and has room for its features after them.
  ADVEST_HD OwnCurves(const Plan& plan, const Machine& machine, Columns<double> columns,
                      Arena& arena)
      : plan_(plan),
        machine_(machine),
        columns_(columns),
        centres_(take_rows<double>(arena, plan.own_features, group_rows)) {}

  // On the real rows in hand. Covariates may move a feature far more than the noise does, so each
  // row then has its own centre.
  ADVEST_CALL void centre() {
    const Columns<const double> values = evaluate(group_rows);
    for (std::uint32_t i = 0; i < plan_.own_features; ++i) {
      for (std::uint32_t lane = 0; lane < group_rows; ++lane)
        centres_[i][lane] = values[i][plan_.q() > 0 ? lane : 0];
    }
  }

  // Adds each feature's distances from the first row's centre.
  ADVEST_CALL void add_sizes(std::uint32_t count, double* sizes) {
    const Columns<const double> values = evaluate(count);
    for (std::uint32_t i = 0; i < plan_.own_features; ++i) {
      for (std::uint32_t at = 0; at < count; ++at)
        sizes[i] += std::abs(values[i][at] - centres_[i][0]);
    }
  }

  ADVEST_CALL void write(std::uint32_t count, const double* scales, Columns<float> curves) {
    const Columns<const double> values = evaluate(count);
    for (std::uint32_t i = 0; i < plan_.own_features; ++i) {
      for (std::uint32_t at = 0; at < count; at += group_rows) {
        for (std::uint32_t lane = 0; lane < group_rows; ++lane) {
          curves[i][at + lane] =
              static_cast<float>((values[i][at + lane] - centres_[i][lane]) * scales[i]);
        }
      }
    }
  }

 private:
  ADVEST_CALL Columns<const double> evaluate(std::uint32_t count) {
    Shape shape = plan_.shape;
    shape.rows.columns = 0;
    shape.rows.features = plan_.d() + plan_.q() - 1;
    machine_.find_own_features(machine_.context, {columns_.first, count, shape, {}, columns_});
    return {columns_[plan_.d() + plan_.q()], tile_stride};
  }

  const Plan& plan_;
  const Machine& machine_;
  Columns<double> columns_;
  Columns<double> centres_;
};

}  // namespace advest::adapted
