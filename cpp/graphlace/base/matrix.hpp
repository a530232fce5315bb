#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace graphlace {

using Index = std::int64_t;

// A row-major matrix that someone else owns. Use MatrixView<const T> for inputs.
template <class T>
struct MatrixView {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = 0;  // elements from one row to the next

  T* row(Index i) const { return data + i * stride; }
  MatrixView row_range(Index begin, Index end) const {
    return {row(begin), end - begin, cols, stride};
  }
  MatrixView col_range(Index begin, Index end) const {
    return {data + begin, rows, end - begin, stride};
  }
  operator MatrixView<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, cols, stride};
  }
};

// An input matrix that takes no part in template deduction, so that mutable views convert to it.
template <class T>
using Input = std::type_identity_t<MatrixView<const T>>;

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

inline constexpr Index kCacheLine = 64;

// A stride that keeps vector loads from straddling cache lines, where that wastes little.
template <class T>
constexpr Index padded_stride(Index cols) {
  constexpr Index unit = 32 / sizeof(T);
  return cols < 2 * unit ? cols : ceil_div(cols, unit) * unit;
}

template <class T>
T* next_cache_line(T* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  return pointer + (-address % kCacheLine) / sizeof(T);
}

// A zeroed, aligned scratch matrix.
template <class T>
class Matrix {
 public:
  Matrix(Index rows, Index cols)
      : rows_(rows),
        cols_(cols),
        storage_(rows * padded_stride<T>(cols) + kCacheLine / sizeof(T)) {}

  MatrixView<T> view() {
    return {next_cache_line(storage_.data()), rows_, cols_, padded_stride<T>(cols_)};
  }

 private:
  Index rows_;
  Index cols_;
  std::vector<T> storage_;
};

// Whether a product replaces its output or is added to it.
enum class Write { kAssign, kAdd };

}  // namespace graphlace
