// Hours of work, censored at zero, with the columns of Mroz's (1987) study of married women.
#pragma once

#include <advest/model.hpp>

using namespace advest;

struct Tobit {
  static constexpr std::array parameters{real("intercept"), real("nwifeinc"), real("educ"),
                                         real("exper"),     real("expersq"),  real("age"),
                                         real("kids5"),     real("kids618"),  positive("s")};
  static constexpr std::array latents{Latent::normal};
  static constexpr std::array outcomes{"hours"};
  static constexpr std::array covariates{"nwifeinc", "educ", "exper", "age", "kids5", "kids618"};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent, const auto& covariate) {
    const auto& [income, educ, exper, age, kids5, kids618] = covariate;
    const std::array regressors{income, educ, exper, exper * exper, age, kids5, kids618};
    auto wish = theta.front() + theta.back() * latent[0];
    for (std::size_t j = 0; j < regressors.size(); ++j) wish += theta[1 + j] * regressors[j];
    return max(wish, 0);
  }
};
static_assert(Model<Tobit>);
