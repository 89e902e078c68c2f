file(GLOB sources CONFIGURE_DEPENDS *.cpp)
lanewise_layer(config SOURCES ${sources} USES lanewise_sim PRIVATE with_yaml-cpp with_nettle)
