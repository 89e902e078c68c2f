file(GLOB sources CONFIGURE_DEPENDS *.cpp)
lanewise_layer(runtime SOURCES ${sources} USES lanewise_config lanewise_sim PRIVATE with_nettle)
