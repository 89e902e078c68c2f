# The GFX11 chips with the smaller register file. All else is the RX 7900 XTX's.
like: gfx1100
name: RX 7900 XTX with gfx1102's registers
vector_registers: 1024       # AMDGPUBaseInfo
register_granule: 16         # AMDGPUBaseInfo
