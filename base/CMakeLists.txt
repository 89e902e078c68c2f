lanewise_layer(base SOURCES file.cpp text.cpp USES fmt::fmt)
