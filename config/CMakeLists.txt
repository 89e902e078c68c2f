file(GLOB sources CONFIGURE_DEPENDS *.cpp)
lanewise_layer(config SOURCES ${sources} USES lanewise_sim
               PRIVATE with_yaml-cpp with_nettle LLVMIRReader LLVMDebugInfoDWARF LLVMDemangle)
target_include_directories(lanewise_config SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
