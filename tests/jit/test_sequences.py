"""Random AMD instruction sequences must do the same on both engines."""

import functools
import itertools
import os
import random
import re
import subprocess
import unittest

import numpy as np
from harness import ROOT, Case, buffer, simd_sets

THREADS = 128
WORDS = 16
EDGES = [0, 1, 0x8000_0000, 0x7F80_0000, 0x7FC0_0001, 0x7F80_0001, 0x0080_0000, 0x7C01_8001, 0xFFFF_FFFF, 0x3F7F_FFFF]
LEFT_OUT = "movrel|swaprel|exec|pc_|cbranch|mode|gpr_idx|interp|sendmsg|mem|rfe|vskip|load|store|atomic|cache|probe|^s_[gs]etreg|call|subvec"


def machine(target, wave64):
    return ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", *["-mattr=+wavefrontsize64"] * wave64]


def fill(form, pick):
    """v and s are a register, V and S a pair, and m a lane mask."""
    return re.sub(r"\{(\w)\}", lambda match: pick(match[1]), form)


@functools.cache
def forms(target, wave64):
    """Each arithmetic instruction, with the operands that the assembler takes."""
    names = sorted(set(re.findall(r"\b[sv]_\w+", (ROOT / "docs/coverage.md").read_text())))
    vector = [*(f"{a}{''.join(b)}" for a in "vVm" for n in (1, 2, 3) for b in itertools.product("vV", repeat=n))]
    vector += ["vmvv", "vmvvm", "vvvm", "VmvvV", "VmVVV", "vmvvv", "svs", "sv", "vsv"]
    scalar = ["".join(kinds) for n in (2, 3) for kinds in itertools.product("sS", repeat=n)]
    candidates = [
        f"{name} " + ", ".join(f"{{{kind}}}" for kind in kinds)
        for name in names
        if not re.search(LEFT_OUT, name)
        for kinds in (vector if name[0] == "v" else scalar)
    ]
    wide = wave64 or target == "gfx900"
    sample = {"v": "v4", "V": "v[4:5]", "s": "s8", "S": "s[8:9]", "m": "vcc" if wide else "vcc_lo"}
    text = "\n".join(fill(form, sample.get) for form in candidates)
    errors = subprocess.run(machine(target, wave64), input=text, capture_output=True, text=True, check=False).stderr
    refused = {int(line) - 1 for line in re.findall(r"<stdin>:(\d+):", errors)}
    return [form for line, form in enumerate(candidates) if line not in refused]


class Sequence:
    """v4 to v19 and s8 to s15 hold values. v1 is the offset of the work-item's words, and v2 that of a word in LDS."""

    def __init__(self, seed, target, wave64):
        self.random = random.Random(seed)
        self.wide = wave64 or target == "gfx900"
        self.target, self.forms, self.labels = target, forms(target, wave64), itertools.count()
        self.common = [form for form in self.forms if re.match(r"v_(add|mul|fma|pk_fma|cndmask|cmp_lt|max)_[fb]", form)]
        self.exec, self.bits = ("exec", "b64") if self.wide else ("exec_lo", "b32")

    def register(self, kind):
        first = self.random.randrange(4, 19) if kind in "vV" else self.random.randrange(8, 16, 2)
        if kind == "m":
            return "vcc" if self.wide else "vcc_lo"
        return f"{kind.lower()}[{first}:{first + 1}]" if kind.isupper() else f"{kind}{first}"

    def access(self):
        choice = self.random.choice
        stride, size = choice([0, 4, 4, 8, 16, 20]), choice([4, 4, 8])
        data, offset = "{v}" if size == 4 else "{V}", f"offset:{choice([0, 4, 64])}"
        shape = choice(
            ["v_mov_b32 v3, v0"] * 3 + ["v_and_b32 v3, 5, v0", "v_xor_b32 v3, 9, v0", "v_and_b32 v3, 63, {v}"]
        )
        address = f"{shape}; v_mul_u32_u24 v3, {stride}, v3"
        suffix = "dword" if size == 4 else "dwordx2"
        return choice(
            [
                f"{address}; ds_read_b{8 * size} {data}, v3 {offset}",
                f"{address}; ds_write_b{8 * size} v3, {data} {offset}",
                f"{address}; ds_{choice(['read_i8 {v}, v3', 'read_u16 {v}, v3', 'write_b16 v3, {v}', 'add_u32 v3, {v}'])}",
                f"{address}; global_load_{suffix} {data}, v3, s[4:5] {offset}",
                f"global_store_{suffix} v1, {data}, s[6:7] offset:{choice([0, 8])}",
                "ds_bpermute_b32 {v}, {v}, {v}",
                f"s_load_dword {{s}}, s[4:5], {choice([0, 12])}",
            ]
        )

    def statement(self, depth):
        choice, chance = self.random.choice, self.random.random()
        if chance < 0.1 and depth < 2:
            saved, label = 20 + 2 * depth, f"l{next(self.labels)}"
            saved = f"s[{saved}:{saved + 1}]" if self.wide else f"s{saved}"
            test = choice(["v_cmp_lt_i32 {m}, {v}, {v}", "v_cmp_gt_u32 {m}, 20, v0"])
            skip = choice([f"s_cbranch_execz {label}", f"s_cbranch_scc0 {label}", ""])
            other = choice([f"s_xor_{self.bits} {self.exec}, {self.exec}, {saved}; {self.block(2, 2)}", ""])
            body = f"s_and_saveexec_{self.bits} {saved}, {{m}}; {skip}; {self.block(4, depth + 1)}; {label}:; {other}"
            return f"{test}; {body}; s_mov_{self.bits} {self.exec}, {saved}"
        if chance < 0.25:
            return self.access() + "; s_waitcnt 0"
        if chance < 0.3:
            pattern = choice(["row_shr:1", "quad_perm:[1,0,3,3]", "row_mirror bank_mask:5", "row_shl:2 bound_ctrl:1"])
            return f"v_add_f32_dpp {{v}}, {{v}}, {{v}} {pattern}"
        if chance < 0.32 and depth == 0:
            return "s_barrier"
        return choice(self.common if chance < 0.55 else self.forms)

    def block(self, length, depth):
        return ";".join(self.statement(depth) for _ in range(length))

    def text(self):
        start = f"""s_mov_b32 s3, s2; s_load_dwordx4 s[4:7], s[0:1], 0; v_and_b32 v0, 0x3ff, v0; s_mov_b32 s2, 3
            v_lshl_or_b32 v1, s3, 7, v0; v_lshlrev_b32 v1, 6, v1; s_waitcnt 0; s_load_dwordx8 s[8:15], s[4:5], 0
            {";".join(f"global_load_dwordx4 v[{n + 4}:{n + 7}], v1, s[4:5] offset:{4 * n}" for n in range(0, 16, 4))}
            s_waitcnt 0; s_mov_{self.bits} s{"[24:25]" if self.wide else 24}, {self.exec}"""
        restore = f"s_mov_{self.bits} {self.exec}, s{'[24:25]' if self.wide else 24}"
        loop = f"again:; {self.block(12, 0)}; {restore}; s_sub_u32 s2, s2, 1; s_cbranch_scc0 again"
        # Most registers are dead at the end, so the JIT has something to leave out.
        end = ";".join(f"global_store_dword v1, {{v}}, s[6:7] offset:{4 * n}" for n in range(4, 10))
        end += "; v_mov_b32 v3, {s}; global_store_dword v1, v3, s[6:7] offset:60"
        descriptor = f""".amdhsa_next_free_vgpr 24; .amdhsa_next_free_sgpr 32; .amdhsa_kernarg_size 16
            .amdhsa_user_sgpr_kernarg_segment_ptr 1; .amdhsa_group_segment_fixed_size 4096
            .amdhsa_float_denorm_mode_32 {self.random.choice([0, 3, 3])}
            .amdhsa_float_round_mode_32 {self.random.choice([0] * 7 + [1])}
            {"" if self.target == "gfx900" else f".amdhsa_wavefront_size32 {int(not self.wide)}"}"""
        text = f""".globl k; .p2align 8; .type k,@function; k:; {start}; {loop}; {end}; s_endpgm
            .rodata; .p2align 6; .amdhsa_kernel k; {descriptor}; .end_amdhsa_kernel\n"""
        return fill(text, self.register).replace(";", "\n")


class Sequences(Case):
    def test_both_engines_agree(self):
        shares = []
        for seed in range(int(os.environ.get("LANEWISE_PROGRAMS", 90))):
            target, wave64 = [("gfx1100", False), ("gfx1100", True), ("gfx900", False)][seed % 3]
            source = self.write("k.s", Sequence(seed, target, wave64).text())
            self.tool(*machine(target, wave64), "-filetype=obj", source, "-o", "k.o")
            chooser, groups = np.random.default_rng(seed), 1 if seed % 5 == 0 else 24
            values = chooser.standard_normal(groups * THREADS * WORDS, np.float32).view(np.uint32)
            is_edge = chooser.random(values.size) < chooser.choice([0, 0.0005, 0.3])
            self.write("in.bin", np.where(is_edge, chooser.choice(EDGES, values.size), values).astype("u4").tobytes())
            arguments = [buffer("in", file="in.bin"), buffer("out", count=values.size)]
            with self.subTest(seed=seed):
                simd = simd_sets()[-1 if seed % 4 else min(1, len(simd_sets()) - 1)]
                keys = {"code": "k.o", "grid": [groups], "block": [THREADS], "args": arguments}
                result = self.on_both_engines(f"--simd={simd}", "--check=waitcnt", **keys)
                shares.append(result["compiled_instructions"] / result["counters"]["wave_instructions"])
        self.assertGreater(np.median(shares), 0.3 if len(simd_sets()) > 1 else -1)


if __name__ == "__main__":
    unittest.main()
