find_package(benchmark REQUIRED)
add_executable(lanewise_launches launches.cpp)
target_link_libraries(lanewise_launches PRIVATE lanewise::lanewise)

add_executable(lanewise_families families.cpp)
target_link_libraries(lanewise_families PRIVATE lanewise_runtime benchmark::benchmark)
