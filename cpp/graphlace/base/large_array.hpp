#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>

#include "graphlace/base/matrix.hpp"

namespace graphlace {

// Aligned, uninitialised scratch. A large one asks for huge pages, without which random reads
// spend much of their time on address translation.
template <class T>
class LargeArray {
 public:
  explicit LargeArray(Index size) {
    constexpr Index kHugePage = Index{2} << 20;
    const Index wanted = std::max<Index>(1, size) * sizeof(T);
    const Index alignment = wanted >= 2 * kHugePage ? kHugePage : kCacheLine;
    const Index bytes = ceil_div(wanted, alignment) * alignment;
    data_.reset(static_cast<T*>(std::aligned_alloc(alignment, bytes)));
    if (!data_) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    if (alignment == kHugePage) madvise(data_.get(), bytes, MADV_HUGEPAGE);
#endif
  }

  T* data() const { return data_.get(); }

 private:
  struct Free {
    void operator()(T* pointer) const { std::free(pointer); }
  };
  std::unique_ptr<T, Free> data_;
};

}  // namespace graphlace
