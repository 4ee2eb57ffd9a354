// What the parts of the extension module share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstddef>
#include <string>

namespace advest {

namespace nb = nanobind;

using Doubles = nb::ndarray<nb::numpy, const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// A message may quote a file that is not in UTF-8.
inline nb::object decoded(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

// A new NumPy array, from values that lie one column after another.
nb::object copy_of_columns(const double* values, std::size_t rows, std::size_t columns);

// Adds graphs, black boxes and the requests that these make.
void bind_models(nb::module_& module);

}  // namespace advest
