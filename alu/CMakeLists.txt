lanewise_layer(alu USES lanewise_base)
