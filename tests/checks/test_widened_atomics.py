"""Compilers turn an 8- or 16-bit atomic into one on the word round it, which may reach beyond the data."""

import unittest

from harness import Case, buffer

TARGETS = ["gfx1100", "gfx900", "sm_80"]
# Four threads each apply the operation to the last of three elements, which starts as `first`.
CASES = [("i8", "add", 5, 3, 17), ("i16", "umax", 5, 9, 9), ("i8", "or", 5, 2, 7), ("i16", "and", 7, 5, 5)]
CASES += [("i8", "xor", 5, 0, 5), ("i8", "xchg", 5, 6, 6)]
CELLS = "@cells = internal addrspace(3) global [3 x {}] poison, align 4\n"


class WidenedAtomics(Case):
    def run_ir(self, target, body, before="", **keys):
        amd = target.startswith("gfx")
        thread = "llvm.amdgcn.workitem.id.x" if amd else "llvm.nvvm.read.ptx.sreg.tid.x"
        barrier = 'fence syncscope("workgroup") release\ncall void @llvm.amdgcn.s.barrier()'
        body = body.replace("BARRIER", barrier if amd else "call void @llvm.nvvm.barrier0()")
        text = f"""{before}define {"amdgpu" if amd else "ptx"}_kernel void @k(ptr addrspace(1) %data) {{
            %thread = call i32 @{thread}()\n{body}\nret void\n}}"""
        with self.subTest(body, target=target):
            self.launch("--check=all", code=self.write("k.ll", text), target=target, **{"block": [4], **keys})

    def test_the_end_of_a_buffer(self):
        for target in TARGETS:
            for kind, operation, first, operand, result in [*CASES, ("half", "fadd", 1.0, 2.0, 9.0)]:
                body = f"""%last = getelementptr {kind}, ptr addrspace(1) %data, i32 2
                    atomicrmw {operation} ptr addrspace(1) %last, {kind} {operand} monotonic"""
                data = buffer("data", kind.replace("half", "f16"), values=[1, 2, first])
                self.run_ir(target, body, args=[data], expect={"data": {"values": [1, 2, result]}})

    def test_the_end_of_shared_memory_with_unwritten_neighbours(self):
        for target in TARGETS:
            for kind, operation, first, operand, result in CASES:
                body = f"""%last = getelementptr {kind}, ptr addrspace(3) @cells, i32 2
                    store {kind} {first}, ptr addrspace(3) %last\nBARRIER
                    atomicrmw {operation} ptr addrspace(3) %last, {kind} {operand} monotonic\nBARRIER
                    %value = load {kind}, ptr addrspace(3) %last
                    store {kind} %value, ptr addrspace(1) %data"""
                keys = {"args": [buffer("data", kind, count=1)], "expect": {"data": {"values": [result]}}}
                self.run_ir(target, body, CELLS.format(kind), **keys)

    def test_an_element_beyond_the_end_is_still_a_fault(self):
        for target in TARGETS:
            for operation, operand in [("add", 1), ("or", 1), ("or", 2), ("and", 254), ("and", 253), ("xor", 1)]:
                body = f"""%beyond = getelementptr i8, ptr addrspace(1) %data, i32 3
                    atomicrmw {operation} ptr addrspace(1) %beyond, i8 {operand} monotonic"""
                self.run_ir(
                    target, body, args=[buffer("data", "u8", count=3)], block=[1], status=3, says=["data holds 3 bytes"]
                )

    def test_an_atomic_on_an_unwritten_element_is_still_reported(self):
        body = """store i8 1, ptr addrspace(3) @cells\nBARRIER
            %next = getelementptr i8, ptr addrspace(3) @cells, i32 1
            %old = atomicrmw add ptr addrspace(3) %next, i8 1 monotonic
            store i8 %old, ptr addrspace(1) %data"""
        for target in TARGETS:
            keys = {"args": [buffer("data", "u8", count=1)], "block": [1], "status": 3, "says": ["never written"]}
            self.run_ir(target, body, CELLS.format("i8"), **keys)

    def test_a_store_to_a_neighbour_is_no_race(self):
        body = """%is_first = icmp eq i32 %thread, {}
            br i1 %is_first, label %update, label %other
            update: atomicrmw {} ptr addrspace(1) %data, i8 3 monotonic, align 4\nret void
            other: %is_last = icmp eq i32 %thread, {}
            br i1 %is_last, label %store, label %end
            store: %place = getelementptr i8, ptr addrspace(1) %data, i32 {}
            store i8 9, ptr addrspace(1) %place\nret void\nend:"""
        keys = {"args": [buffer("data", "u8", count=4)], "block": [128]}
        for target in TARGETS:
            for operation in ["or", "add"]:
                for updater, storer in [(0, 64), (64, 0)]:
                    expect = {"data": {"values": [3, 9, 0, 0]}}
                    self.run_ir(target, body.format(updater, operation, storer, 1), expect=expect, **keys)
            self.run_ir(target, body.format(0, "or", 64, 0), status=3, says=["[races]"], **keys)

    def test_a_packed_add_of_zero_to_the_other_half(self):
        text = """.version 7.8\n.target sm_80\n.address_size 64\n.entry k(.param .u64 data) {{
            .reg .b64 a; .reg .b32 pair; ld.param.u64 a, [data]; mov.b32 pair, {}; red.global.add.noftz.f16x2 [a+4], pair; }}"""
        keys = {"args": [buffer("data", "f16", count=3)], "expect": {"data": {"values": [0, 0, 1]}}}
        for pair, status in [(0x8000_3C00, 0), (0x0000_3C00, 0), (0x3C00_3C00, 3)]:
            self.launch("--check=all", code=self.write("k.ptx", text.format(pair)), status=status, **keys)


if __name__ == "__main__":
    unittest.main()
