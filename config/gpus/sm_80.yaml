# NVIDIA A100 (SXM4, 40 GB). A unit is an SM. The sources are listed in docs/model.md.
name: A100 (sm_80)
clock_mhz: 1410              # PMC
units: 108                   # assumed; PMC gives 128 for the whole die
simds: 4                     # cuda_occupancy.h
wave_size: 32
waves_per_simd: 16           # assumed
workgroups_per_unit: 32      # cuda_occupancy.h
barriers_per_unit: 32
vector_registers: 512        # assumed: 65,536 for an SM
register_granule: 8          # cuda_occupancy.h: 256 for a warp
assumed_registers: 32        # only ptxas knows
shared_bytes: 167936         # PMC
shared_granule: 128          # cuda_occupancy.h
shared_reserved: 1024        # assumed
bank_sets: 1                 # assumed
flops_per_cycle: 128         # assumed
issue_interval: 1            # assumed
has_scoreboard: true
pipes:                       # [interval, latency]; assumed unless marked
  vector: [1, 4]             # the latency is PMC's
  transcendental: [8, 18]
  double: [4, 8]             # PMC: 32 for an SM
  matrix: [8, 25]
  branch: [2, 10]
  shared: [1, 20]            # the latency is PMC's
  constant: [1, 20]
levels:
  - {name: L1, kib: 128, shared_by: 1, latency: 30, bytes_per_cycle: 128}       # assumed
  - {name: L2, kib: 40960, shared_by: 108, latency: 200, bytes_per_cycle: 40}   # PMC: 7,219 GB/s for 128 SMs
  - {name: memory, latency: 400, bytes_per_cycle: 1103}                         # PMC: 1,555 GB/s
