file(GLOB sources CONFIGURE_DEPENDS *.cpp)
lanewise_layer(config SOURCES ${sources} USES lanewise_sim PRIVATE Boost::headers ${LANEWISE_YAML_CPP} ${LANEWISE_NETTLE})
