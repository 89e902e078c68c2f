file(GLOB sources CONFIGURE_DEPENDS *.cpp)
lanewise_layer(base SOURCES ${sources} USES fmt::fmt Threads::Threads)
