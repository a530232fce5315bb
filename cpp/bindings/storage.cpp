// Memory for the matrices that the core returns. The GIL guards all of this file's state.
#include "arrays.hpp"
#include "graphlace/base/large_array.hpp"

namespace graphlace::bindings {
namespace {

struct Storage {
  Index bytes;
  LargeArray<char> memory{bytes};
};

constexpr Index kRecycledBytes = Index{4} << 20;

// An iteration frees and allocates the same few sizes, and the system clears every new page.
int recyclers = 0;
std::vector<std::unique_ptr<Storage>> spares;

std::unique_ptr<Storage> obtain(Index bytes) {
  for (auto spare = spares.begin(); spare != spares.end(); ++spare) {
    if (bytes > (*spare)->bytes || bytes < (*spare)->bytes / 4 * 3) continue;
    auto found = std::move(*spare);
    spares.erase(spare);
    return found;
  }
  // As much is freed as is added, so that the spares do not raise the peak.
  for (Index freed = 0; freed < bytes && !spares.empty(); spares.erase(spares.begin())) {
    freed += spares.front()->bytes;
  }
  return std::make_unique<Storage>(bytes);
}

}  // namespace

std::pair<py::object, void*> allocate_aligned(Index bytes) {
  if (bytes < kRecycledBytes) {
    py::array_t<char> small(bytes + kCacheLine);
    return {small, next_cache_line(small.mutable_data())};
  }
  std::unique_ptr<Storage> storage = obtain(bytes);
  py::capsule owner(storage.get(), [](void* pointer) {
    std::unique_ptr<Storage> freed(static_cast<Storage*>(pointer));
    if (recyclers > 0 && spares.size() < spares.capacity()) spares.push_back(std::move(freed));
  });
  return {owner, storage.release()->memory.data()};
}

void register_storage(py::module_& module) {
  spares.reserve(4);
  module.def("recycle", [](bool begins) {
    recyclers += begins ? 1 : -1;
    if (recyclers == 0) spares.clear();
  });
}

}  // namespace graphlace::bindings
