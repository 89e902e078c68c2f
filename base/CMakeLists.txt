lanewise_layer(base SOURCES file.cpp parallel.cpp process.cpp text.cpp USES fmt::fmt Threads::Threads)
