file(GLOB sources CONFIGURE_DEPENDS *.cpp)
lanewise_layer(memory SOURCES ${sources} USES lanewise_alu PRIVATE Boost::headers)
