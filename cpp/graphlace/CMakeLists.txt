file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

foreach(build IN LISTS GRAPHLACE_BUILDS)
  set(library graphlace_${build})
  add_library(${library} STATIC ${sources})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${build})
  list(APPEND libraries ${library})
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp>)
  target_link_libraries(${library} PUBLIC Eigen3::Eigen OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
  target_compile_definitions(${library} PUBLIC EIGEN_DONT_PARALLELIZE)
  target_compile_options(${library} PUBLIC
    ${GRAPHLACE_FLAGS_${build}} -ffp-contract=fast -fno-math-errno -fno-trapping-math)
endforeach()

# The kernel is vectorised by hand. What the compiler adds across a row's entries slows short rows.
set_source_files_properties(linalg/sparse_product.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)

if(NOT SKBUILD)
  include(GNUInstallDirs)
  include(CMakePackageConfigHelpers)
  set(package ${CMAKE_INSTALL_LIBDIR}/cmake/graphlace)
  set(version ${CMAKE_CURRENT_BINARY_DIR}/graphlace-config-version.cmake)
  write_basic_package_version_file(${version} COMPATIBILITY SameMinorVersion)
  install(TARGETS ${libraries} EXPORT graphlace-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT graphlace-targets NAMESPACE graphlace:: DESTINATION ${package})
  install(FILES graphlace-config.cmake ${version} DESTINATION ${package})
  install(DIRECTORY ./ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/graphlace FILES_MATCHING PATTERN *.hpp)
endif()
