# Radeon RX 6900 XT. A unit is a workgroup processor. The sources are listed in docs/model.md.
name: Radeon RX 6900 XT (gfx1030)
clock_mhz: 2560              # gpu-benches
units: 40                    # assumed
simds: 4                     # AMDGPUBaseInfo, as are the next six
wave_size: 32
waves_per_simd: 16
workgroups_per_unit: 64
barriers_per_unit: 32
vector_registers: 1024
register_granule: 16
shared_bytes: 131072         # RDNA2 manual
shared_granule: 1            # llc does not round it
bank_sets: 2                 # RDNA2 manual
flops_per_cycle: 256         # a multiply-add in 32 lanes of each SIMD
issue_interval: 1            # assumed
pipes:                       # [interval, latency]; the latencies are SISchedule's, and the intervals are assumed
  vector: [1, 5]
  transcendental: [4, 10]
  double: [16, 22]
  scalar: [1, 2]
  branch: [1, 32]
  shared: [1, 20]
  constant: [1, 20]
levels:                      # the caches' latencies are gpu-benches'; the rest is assumed
  - {name: L0, kib: 32, shared_by: 1, latency: 73, bytes_per_cycle: 128}       # two of 16 KiB
  - {name: L1, kib: 128, shared_by: 5, latency: 124, bytes_per_cycle: 128}
  - {name: L2, kib: 4096, shared_by: 40, latency: 223, bytes_per_cycle: 51}
  - {name: L3, kib: 131072, shared_by: 40, latency: 423, bytes_per_cycle: 19}
  - {name: memory, latency: 700, bytes_per_cycle: 200}
