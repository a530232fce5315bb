#include <pybind11/pybind11.h>

namespace graphlace::bindings {
void register_base(pybind11::module_&);
void register_storage(pybind11::module_&);
void register_graph(pybind11::module_&);
void register_linalg(pybind11::module_&);
void register_hill(pybind11::module_&);
void register_filters(pybind11::module_&);
void register_points(pybind11::module_&);
void register_layout(pybind11::module_&);
void register_glasso(pybind11::module_&);
}  // namespace graphlace::bindings

PYBIND11_MODULE(GRAPHLACE_MODULE, module) {
  using namespace graphlace::bindings;
  register_base(module);
  register_storage(module);
  register_graph(module);
  register_linalg(module);
  register_hill(module);
  register_filters(module);
  register_points(module);
  register_layout(module);
  register_glasso(module);
}
