// One fused fit: a pass for the real sample's moments, and then the solver's passes.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>

#include "../features/moments.hpp"
#include "../pass/problem.hpp"
#include "solver.hpp"

namespace advest {

template <class P>
class FusedFit {
  using Columns = std::array<double, P::outcomes>;

 public:
  // `start` is NaN where the model is to propose a value. `first_row` is the real sample's.
  ADVEST_HD FusedFit(const Setup& setup, const std::array<double, P::p>& start,
                     const Columns& first_row)
      : solver_(setup) {
    request_.pass = Pass::moments;
    request_.generated = setup.subsample(0);
    request_.theta = start;
    request_.centre = first_row;
    request_.lambda = setup.lambda();
  }

  [[nodiscard]] ADVEST_HD bool running() const { return solver_.running(); }
  [[nodiscard]] ADVEST_HD const Request<P>& request() const { return request_; }

  // Records the pass in `results.trace` if `traced`.
  ADVEST_OUTLINE void advance(const Totals<P>& totals, const Results& results, bool traced) {
    if (request_.pass == Pass::moments) {
      begin(totals[0]);
    } else {
      solver_.advance({totals[0].data(), totals[1].data(), totals[2].data()}, results, traced);
    }
    request_.pass = solver_.search().pass;
    for (std::size_t i = 0; i < P::k; ++i) request_.psi[i] = solver_.search().point.psi[i];
    for (std::size_t j = 0; j < P::p; ++j) request_.theta[j] = solver_.search().point.theta[j];
    request_.generated = solver_.generated();
    request_.loss = solver_.loss();
  }

  ADVEST_HD void write(const Results& results, std::size_t fit) {
    solver_.write(results, fit, [&](Vector<P::k>& psi) {
      P::plan().in_data_units(psi, request_.centre.data(), request_.inverse_scale.data());
    });
  }

 private:
  ADVEST_OUTLINE void begin(const Sums<P>& sums) {
    Columns mean;
    Columns sd;
    double offset = 0;
    for (std::size_t c = 0; c < P::outcomes; ++c) {
      const auto column =
          ColumnMoments::of(request_.centre[c], sums[c], sums[P::outcomes + c], solver_.setup().n);
      if (column.fault() != Status::not_run) return solver_.stop(column.fault(), c);
      mean[c] = column.mean;
      sd[c] = column.sd;
      offset = std::fmax(offset, column.offset());
      request_.centre[c] = column.centre(P::plan().centred());
      request_.inverse_scale[c] = column.inverse_scale(P::plan().centred());
    }

    constexpr auto parameters = P::Declared::parameters;  // A copy, which device code can index.
    const auto proposal(
        proposed_start<typename P::Declared>({mean.data(), sd.data(), mean.data(), sd.data()}));
    ADVEST_UNROLL
    for (std::size_t j = 0; j < P::p; ++j) {
      solver_.set_parameter(j, parameters[j].lower, parameters[j].upper, request_.theta[j],
                            proposal[j]);
    }
    solver_.begin(offset);
  }

  Request<P> request_{};
  Solver<P::k, P::p, P::approaches> solver_;
};

}  // namespace advest
