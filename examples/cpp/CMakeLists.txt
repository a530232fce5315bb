cmake_minimum_required(VERSION 3.20)
project(smooth LANGUAGES CXX)

find_package(graphlace CONFIG REQUIRED)
add_executable(smooth smooth.cpp)
target_link_libraries(smooth PRIVATE graphlace::baseline)
