// Tells a file that is not text by its first bytes.
#pragma once

#include <string>
#include <string_view>

namespace advest {

// Throws BadInput, which says what the file is and how to fit it, unless `head` begins a text file.
void require_text_file(const std::string& name, std::string_view head);

}  // namespace advest
