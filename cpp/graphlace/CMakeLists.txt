file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

foreach(build IN LISTS GRAPHLACE_BUILDS)
  set(library graphlace_${build})
  add_library(${library} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${library} PUBLIC ${PROJECT_SOURCE_DIR}/cpp)
  target_link_libraries(${library} PUBLIC Eigen3::Eigen OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
  target_compile_definitions(${library} PUBLIC EIGEN_DONT_PARALLELIZE)
  target_compile_options(${library} PUBLIC
    ${GRAPHLACE_FLAGS_${build}} -ffp-contract=fast -fno-math-errno -fno-trapping-math)
endforeach()

# The kernel is vectorised by hand. What the compiler adds across a row's entries slows short rows.
set_source_files_properties(linalg/sparse_product.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
