file(GLOB sources CONFIGURE_DEPENDS *.cpp)
lanewise_layer(toolchain SOURCES ${sources} USES lanewise_decoder)
