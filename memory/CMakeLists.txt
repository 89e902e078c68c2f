lanewise_layer(memory SOURCES global_memory.cpp host_bytes.cpp junk.cpp scratch.cpp spaces.cpp USES lanewise_alu)
