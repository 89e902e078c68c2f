# Radeon RX 5700 XT. The sources are listed in docs/model.md.
like: gfx1030
name: Radeon RX 5700 XT (gfx1010)
clock_mhz: 1905              # assumed
units: 20                    # assumed
waves_per_simd: 20           # AMDGPUBaseInfo, as are the next two
workgroups_per_unit: 80
register_granule: 8
levels:                      # assumed
  - {name: L0, kib: 32, shared_by: 1, latency: 73, bytes_per_cycle: 128}       # two of 16 KiB
  - {name: L1, kib: 128, shared_by: 5, latency: 124, bytes_per_cycle: 128}
  - {name: L2, kib: 4096, shared_by: 20, latency: 223, bytes_per_cycle: 102}
  - {name: memory, latency: 500, bytes_per_cycle: 235}
