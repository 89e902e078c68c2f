file(GLOB sources CONFIGURE_DEPENDS ir/*.cpp machine/*.cpp model/*.cpp schedule/*.cpp amdgpu/*.cpp checks/*.cpp profile/*.cpp ptx/*.cpp interpreter/*.cpp)
lanewise_layer(sim SOURCES ${sources} USES lanewise_decoder lanewise_memory PRIVATE Boost::headers Threads::Threads)

# Only the JIT sees LLVM's headers.
file(GLOB jit_sources CONFIGURE_DEPENDS jit/*.cpp)
target_sources(lanewise_sim PRIVATE ${jit_sources})
list(TRANSFORM LLVM_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE llvm_includes)
set_source_files_properties(${jit_sources} PROPERTIES COMPILE_OPTIONS "${llvm_includes}")
target_link_libraries(lanewise_sim PRIVATE LLVMOrcJIT LLVM${LLVM_NATIVE_ARCH}CodeGen LLVMScalarOpts)

# The handlers are built once for each host instruction set, and chosen when a run starts.
file(GLOB handler_sources CONFIGURE_DEPENDS interpreter/simd/*.cpp)
function(add_handlers name inline_threshold)
  add_library(lanewise_${name} OBJECT ${handler_sources})
  target_include_directories(lanewise_${name} PRIVATE "${PROJECT_BINARY_DIR}/layers/sim")
  target_link_libraries(lanewise_${name} PRIVATE lanewise_memory)
  # A call passes vectors through memory, which costs far more than the inliner reckons.
  target_compile_options(lanewise_${name} PRIVATE ${ARGN} "SHELL:-mllvm -inline-threshold=${inline_threshold}")
  target_sources(lanewise_sim PRIVATE $<TARGET_OBJECTS:lanewise_${name}>)
endfunction()

add_handlers(portable 225)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_handlers(avx2 1200 -march=x86-64-v3)
  add_handlers(avx512 1200 -march=x86-64-v4 -mprefer-vector-width=512)
endif()
