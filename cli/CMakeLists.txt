file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX main.cpp)
lanewise_layer(cli SOURCES ${sources} USES lanewise_report)

add_executable(lanewise main.cpp)
target_link_libraries(lanewise PRIVATE lanewise_cli)
target_compile_definitions(lanewise PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
# Relocating LLVM's tables would add half to the time of a short run.
target_link_options(lanewise PRIVATE -no-pie)

