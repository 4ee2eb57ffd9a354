cmake_minimum_required(VERSION 3.18)
project(example CXX)

find_package(advest 0.2 REQUIRED)
add_executable(estimator estimator.cpp)
target_link_libraries(estimator PRIVATE advest::advest)
