file(GLOB sources CONFIGURE_DEPENDS *.cpp)
lanewise_layer(toolchain SOURCES ${sources} USES lanewise_decoder PRIVATE Boost::headers LLVMSupport)
target_include_directories(lanewise_toolchain SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
