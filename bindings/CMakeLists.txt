# With RPATH in place of RUNPATH, the host program's own path is searched too. Conda's Python then gets its own, newer
# libstdc++, which torch needs, even if it imports lanewise first.
add_link_options(LINKER:--disable-new-dtags)

add_library(lanewise_shared SHARED c_interface.cpp compatibility.cpp)
add_library(lanewise::lanewise ALIAS lanewise_shared)
target_include_directories(lanewise_shared PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:include>)
target_link_libraries(lanewise_shared PRIVATE lanewise_report)
target_compile_definitions(lanewise_shared PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
# Compiled code, and a thread that LLVM hangs on, can outlive a dlclose.
target_link_options(lanewise_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                            LINKER:-z,nodelete)
set_target_properties(lanewise_shared PROPERTIES OUTPUT_NAME lanewise EXPORT_NAME lanewise
                                                 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(NOT SKBUILD)  # a wheel cannot hold links
  set_target_properties(lanewise_shared PROPERTIES SOVERSION 0)
endif()

if(NOT LANEWISE_PYTHON_PACKAGE)
  return()
endif()
if(NOT DEFINED Python_EXECUTABLE)
  set(Python_EXECUTABLE ${LANEWISE_PYTHON})
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED CONFIG)
pybind11_add_module(_core NO_EXTRAS python/core.cpp)
target_link_libraries(_core PRIVATE lanewise_shared)

# With build/python on its path, Python finds the package without installing it.
set(package "${PROJECT_BINARY_DIR}/python/lanewise")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")
file(GLOB files CONFIGURE_DEPENDS python/lanewise/*.py)
foreach(file IN LISTS files ITEMS "${PROJECT_BINARY_DIR}/lanewise" "${PROJECT_BINARY_DIR}/liblanewise.so")
  get_filename_component(name "${file}" NAME)
  file(CREATE_LINK "${file}" "${package}/${name}" SYMBOLIC)
endforeach()
