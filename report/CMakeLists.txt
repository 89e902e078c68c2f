file(GLOB sources CONFIGURE_DEPENDS *.cpp)
lanewise_layer(report SOURCES ${sources} USES lanewise_verify PRIVATE with_boost_json)
