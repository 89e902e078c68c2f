file(GLOB sources CONFIGURE_DEPENDS *.cpp)
lanewise_layer(config SOURCES ${sources} USES lanewise_sim lanewise_toolchain
               PRIVATE with_yaml-cpp LLVMIRReader LLVMDebugInfoDWARF LLVMDemangle LLVMSupport)
target_include_directories(lanewise_config SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
