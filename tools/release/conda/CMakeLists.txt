# The project with which the recipe tries the installed library.
cmake_minimum_required(VERSION 3.25)
project(Trial C CXX)

find_package(CudaSegmentation REQUIRED)
add_executable(segment test/install/segment.cpp)
target_link_libraries(segment PRIVATE CudaSegmentation)
