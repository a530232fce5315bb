#include <chrono>

#include "arrays.hpp"
#include "graphlace/base/random.hpp"

namespace graphlace::bindings {
namespace {

bool supports_avx2() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

template <class T>
void register_typed(py::module_& module) {
  module.def("fill_random", [](MatrixView<T> out, std::uint64_t seed, Index first_stream) {
    run_native([&](const Context& context) { fill_random(context, seed, first_stream, out); });
  });
  module.def("drop_out", [](std::span<const T> values, std::span<const T> gates, double rate,
                            std::uint64_t seed) {
    require_shapes(gates.empty() || gates.size() == values.size());
    py::array_t<T> kept(std::ssize(values));
    T* out = kept.mutable_data();
    run_native(
        [&](const Context& context) { drop_out(context, seed, rate, values, gates.data(), out); });
    return kept;
  });
}

}  // namespace

Context python_context(py::handle progress) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kInterval = std::chrono::milliseconds(50);  // taking the GIL can mean waiting
  Context context{.poll = [kInterval, due = Clock::now() + kInterval]() mutable {
    if (Clock::now() < due) return;
    py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    due = Clock::now() + kInterval;
  }};
  if (!progress.is_none()) {
    context.progress = [progress](double fraction) {
      py::gil_scoped_acquire gil;
      progress(fraction);
    };
  }
  return context;
}

void register_base(py::module_& module) {
  module.attr("build") = GRAPHLACE_BUILD;
  module.attr("compiler") = __VERSION__;
  module.def("supports_avx2", &supports_avx2);
  module.def("thread_limit", &thread_limit);
  module.def("set_thread_limit", &set_thread_limit);
  module.def("share_host_threads", &share_host_threads);
  module.def("empty", [](Index rows, Index cols, const py::dtype& dtype) {
    return dtype.itemsize() == 4 ? NewMatrix<float>(rows, cols).array
                                 : NewMatrix<double>(rows, cols).array;
  });
  register_typed<float>(module);
  register_typed<double>(module);
}

}  // namespace graphlace::bindings
