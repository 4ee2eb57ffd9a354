// A short name for some bytes, which changes whenever they do.
#pragma once

#include <string>
#include <string_view>

namespace advest {

std::string digest(std::string_view bytes);

}  // namespace advest
