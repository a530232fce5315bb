// NumPy arrays as the core's views. Nothing here converts: an array of another type or layout does
// not match, and a wrong shape throws.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>
#include <stdexcept>

#include "graphlace/graph/csr.hpp"

namespace pybind11::detail {

inline bool is_aligned(handle source) {
  return reinterpret_borrow<array>(source).flags() & npy_api::NPY_ARRAY_ALIGNED_;
}

// Dask unpickles arrays in place, at any address. A copy of such a one lasts as long as the call.
inline array aligned(handle source) {
  if (is_aligned(source)) return reinterpret_borrow<array>(source);
  const array copy = source.attr("copy")();
  loader_life_support::add_patient(copy);
  return copy;
}

template <class T>
struct type_caster<std::span<const T>> {
  PYBIND11_TYPE_CASTER(std::span<const T>, const_name("Vector"));

  // None is the empty span.
  bool load(handle source, bool) {
    if (source.is_none()) return true;
    if (!array_t<T, array::c_style>::check_(source)) return false;
    const array values = aligned(source);
    value = {static_cast<const T*>(values.data()), static_cast<std::size_t>(values.size())};
    return true;
  }
};

template <class T>
struct type_caster<graphlace::MatrixView<T>> {
  PYBIND11_TYPE_CASTER(graphlace::MatrixView<T>, const_name("Matrix"));

  bool load(handle source, bool) {
    if (!array_t<std::remove_const_t<T>, 0>::check_(source)) return false;
    if (!std::is_const_v<T> && !is_aligned(source)) return false;
    const array matrix = aligned(source);
    if (matrix.ndim() != 2 || !(std::is_const_v<T> || matrix.writeable())) return false;
    constexpr ssize_t item = sizeof(T);
    value = {static_cast<T*>(const_cast<void*>(matrix.data())), matrix.shape(0), matrix.shape(1),
             matrix.shape(1)};
    if (matrix.size() == 0) return true;
    if (value.rows > 1) value.stride = matrix.strides(0) / item;
    return value.stride >= value.cols && (value.cols == 1 || matrix.strides(1) == item);
  }
};

// From the named tuple (offsets, indices, values, n_cols).
template <class T>
struct type_caster<graphlace::CsrView<T>> {
  PYBIND11_TYPE_CASTER(graphlace::CsrView<T>, const_name("Csr"));

  bool load(handle source, bool) {
    if (!isinstance<tuple>(source) || len(source) != 4) return false;
    const auto parts = reinterpret_borrow<tuple>(source);
    make_caster<std::span<const graphlace::Index>> offsets;
    make_caster<std::span<const graphlace::Node>> indices;
    make_caster<std::span<const T>> values;
    if (!values.load(parts[2], false) || !indices.load(parts[1], false) ||
        !offsets.load(parts[0], false)) {
      return false;
    }
    const std::span<const graphlace::Index> bounds = offsets;
    const std::span<const graphlace::Node> columns = indices;
    const std::span<const T> entries = values;
    value = {bounds.data(), columns.data(), entries.data(), std::ssize(bounds) - 1,
             parts[3].cast<graphlace::Index>()};
    return !bounds.empty() && columns.size() == entries.size();
  }
};

}  // namespace pybind11::detail

namespace graphlace::bindings {

namespace py = pybind11;
using namespace py::literals;
using Numbers = std::span<const double>;

inline void require_shapes(bool match) {
  if (!match) throw std::invalid_argument("the shapes of the arrays do not match");
}

// Memory that starts on a cache line, and its owner.
std::pair<py::object, void*> allocate_aligned(Index bytes);

// A new NumPy matrix with aligned rows, and the core's view of it.
template <class T>
struct NewMatrix {
  NewMatrix(Index rows, Index cols) {
    constexpr Index item = sizeof(T);
    const Index stride = padded_stride<T>(cols);
    if (rows < 0 || cols < 0 || double(rows) * stride > 1e17) throw std::bad_alloc();
    const auto [storage, data] = allocate_aligned(rows * stride * item);
    view = {static_cast<T*>(data), rows, cols, stride};
    array = py::array_t<T>({rows, cols}, {stride * item, item}, view.data, storage);
  }

  py::array array;
  MatrixView<T> view;
};

// Allocates a sparse result as (offsets, indices, values). Call it without the GIL.
template <class T>
auto csr_allocator(py::tuple& arrays) {
  return [&arrays](Index rows, Index entries) {
    py::gil_scoped_acquire gil;
    py::array_t<Index> offsets(rows + 1);
    py::array_t<Node> indices(entries);
    py::array_t<T> values(entries);
    arrays = py::make_tuple(offsets, indices, values);
    return CsrOutput<T>{offsets.mutable_data(), indices.mutable_data(), values.mutable_data()};
  };
}

// The calling thread's limit on threads, a poll that answers Ctrl-C, and `progress` unless None.
Context python_context(py::handle progress);

// Returns call(context), run without the GIL.
template <class Call>
auto run_native(Call call, py::handle progress = Py_None) {
  const Context context = python_context(progress);
  py::gil_scoped_release release;
  return call(context);
}

}  // namespace graphlace::bindings
