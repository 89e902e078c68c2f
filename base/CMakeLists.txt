lanewise_layer(base SOURCES error.cpp file.cpp parallel.cpp process.cpp text.cpp USES fmt::fmt Threads::Threads)
