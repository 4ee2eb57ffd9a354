// Heckman's model of selection. A wage is seen only for those who work, and the same unseen traits
// may decide both. Fit it with `--unobserved wage`, so that the rows with no wage are kept.
#pragma once

#include <advest/model.hpp>

using namespace advest;

struct Heckman {
  static constexpr std::array parameters{real("work"),         real("work_educ"), real("work_kids"),
                                         real("wage_base"),    real("wage_educ"), positive("s"),
                                         between("rho", -1, 1)};
  static constexpr std::array latents{Latent::normal, Latent::normal};
  static constexpr std::array outcomes{"wage"};
  static constexpr std::array covariates{"educ", "kids"};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent, const auto& covariate) {
    const auto& [work, work_educ, work_kids, wage_base, wage_educ, s, rho] = theta;
    const auto& [educ, kids] = covariate;
    const auto works = work + work_educ * educ + work_kids * kids + latent[0] > 0;
    const auto noise = rho * latent[0] + sqrt(1 - rho * rho) * latent[1];
    return select(works, wage_base + wage_educ * educ + s * noise, not_a_number);
  }
};
static_assert(Model<Heckman>);
