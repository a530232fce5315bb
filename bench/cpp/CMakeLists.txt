find_package(benchmark CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)

foreach(build IN LISTS GRAPHLACE_BUILDS)
  add_executable(bench_${build} ${sources})
  target_link_libraries(bench_${build} PRIVATE graphlace_${build} benchmark::benchmark_main)
endforeach()
