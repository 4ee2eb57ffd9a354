// How keys and numbers are spelt on a page.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "host/base/text_table.hpp"
#include "host/study/grid.hpp"
#include "host/study/summary.hpp"

namespace advest::page {

// As the paper writes it: "f-GAN" for fgan. Any other text is unchanged.
std::string printed(std::string_view key);

// These show only the keys in which a grid's cells differ.
void begin_row(Table& table, const StudyGrid& grid, const Keys& keys);
// Such as "f-GAN, KL, n = 100".
std::string key_label(const StudyGrid& grid, const Keys& keys);

Entry entry(double value);
Entry entry(const Measured& figure);

std::string comma_list(std::span<const std::string> parts);

}  // namespace advest::page
