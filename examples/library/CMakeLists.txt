cmake_minimum_required(VERSION 3.25)
project(examples LANGUAGES C CXX)
find_package(lanewise 0.2 REQUIRED)

add_executable(saxpy_c saxpy.c)
target_link_libraries(saxpy_c PRIVATE lanewise::lanewise)

add_executable(saxpy_cpp saxpy.cpp)
target_compile_features(saxpy_cpp PRIVATE cxx_std_20)
target_link_libraries(saxpy_cpp PRIVATE lanewise::lanewise)
