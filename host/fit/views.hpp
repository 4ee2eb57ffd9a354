// A fit as a table of text, and as JSON.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace advest {

inline constexpr std::array estimate_headings{"estimate", "std. error", "t", "p", "2.5%", "97.5%"};

// What a table shows under those headings.
std::vector<std::string> estimate_texts(double estimate, double se, double p_value, double lower,
                                        double upper);

}  // namespace advest
