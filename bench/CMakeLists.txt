find_package(benchmark REQUIRED)
add_executable(lanewise_families families.cpp)
target_link_libraries(lanewise_families PRIVATE lanewise_config benchmark::benchmark)
