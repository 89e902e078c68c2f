; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 < %s
; On GFX8 a function loads the LDS aperture from the absolute address 0xc4, not from its implicit arguments.
; Model-confirmed from the assembly; not run on hardware.
; LANEWISE-FINDING: 1
; cause: AMDGPU: addrspacecast store, breaking a rule
; function: f
; operations: addrspacecast store
; instructions: 3
; compiler: LLVM 22
; LANEWISE-INPUT: v=0x00000000
; witness: v = 0x00000000 (0)
; allowed: that it runs to its end
; got: fault at f+0xc: s_load_dword s4, s[4:5], 0x0
; |   workgroup (0,0,0), wave 0 reads 4 bytes at 0xc4, which is a null pointer or near one

define void @f(ptr addrspace(3) %l, i32 %v) {
  %q = addrspacecast ptr addrspace(3) %l to ptr
  store volatile i32 %v, ptr %q, align 4
  ret void
}
