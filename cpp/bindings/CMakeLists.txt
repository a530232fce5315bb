find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)

foreach(build IN LISTS GRAPHLACE_BUILDS)
  set(module _core_${build})
  pybind11_add_module(${module} NO_EXTRAS ${sources})
  target_link_libraries(${module} PRIVATE graphlace_${build})
  target_compile_definitions(${module} PRIVATE GRAPHLACE_MODULE=${module} GRAPHLACE_BUILD="${build}")
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    # Both builds load into one process, and neither may resolve a symbol to the other's code.
    target_link_options(${module} PRIVATE
      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  endif()
  install(TARGETS ${module} DESTINATION graphlace)
endforeach()
