"""An argument is checked against its parameter's type, wherever the code tells it."""

import lanewise
import numpy as np
from harness import Case, buffer

BODY = "(GLOBAL real* p, real a, unsigned n) { p[0] = a * n; }"
OPENCL = "typedef float real;\n#define GLOBAL global\nkernel void k" + BODY
CUDA = "typedef float real;\n#define GLOBAL\n{} __global__ void k" + BODY.replace("{", "{{").replace("}", "}}")
SOURCES = {"k.cl": OPENCL, "mangled.cu": CUDA.format(""), "plain.cu": CUDA.format('extern "C"')}
GOOD = [buffer("p", "f32", count=1), buffer("a", "f32", value=2), buffer("n", "u32", value=3)]


def kernel(source, language="cl", **options):
    return lanewise.load_source(source, language, **options).kernel()


class LaunchFiles(Case):
    def run_with(self, index, argument, code="k.cl", **keys):
        return self.launch(code=code, args=[*GOOD[:index], argument, *GOOD[index + 1 :]], **keys)

    def test_every_source_of_types(self):
        for name, source in SOURCES.items():
            for target in ["gfx1100", "sm_80"]:
                with self.subTest(name, target=target):
                    keys = {"code": self.write(name, source), "target": target}
                    self.launch(args=GOOD, expect={"p": {"values": [6]}}, **keys)
                    self.run_with(0, buffer("p", "f64", count=1), status=2, says=["'p'", "f64", "float"], **keys)
                    self.run_with(1, buffer("a", "u32", value=2), status=2, says=["'a'", "u32", "float"], **keys)

    def test_a_binary_has_them_in_its_debug_information(self):
        source = self.write("k.hip", "#define __global__ __attribute__((global))\n" + SOURCES["plain.cu"])
        for level in ["-O0", "-O2"]:
            flags = ["--offload-arch=gfx1100", "--cuda-device-only", "--no-gpu-bundle-output", "-g", level]
            self.tool("clang-22", "-x", "hip", "-nogpuinc", "-nogpulib", *flags, "-c", source, "-o", "k.o")
            self.run_with(1, buffer("a", "i32", value=2), code="k.o", status=2, says=["float"])
            self.assertIn("{name: arg0, type: f32, count: 64}", self.text("info", "k.o", "--launch"))

    def test_ir_gives_the_types_of_values(self):
        code = self.write("k.ll", "define amdgpu_kernel void @k(ptr addrspace(1) %p, float %a, i32 %n) { ret void }")
        self.run_with(2, buffer("n", "i32", value=-1), code=code)
        self.run_with(2, buffer("n", "f32", value=1), code=code, status=2, says=["i32"])

    def test_bits_and_casts_fit_anything(self):
        self.write("k.cl", OPENCL)
        self.run_with(1, buffer("a", "u32", value="0x40000000"), expect={"p": {"values": [6]}})
        self.run_with(0, buffer("p", "u32", count=1), expect={"p": {"values": [0x40C00000]}})
        self.run_with(0, buffer("p", "u8", values=[1, 2, 3, 4]))
        self.run_with(0, {"buffer": "wide", "type": "f32"}, buffers=[buffer("wide", "f64", count=1)])
        self.run_with(0, buffer("p", "u32", values=[1, 2]), status=2, says=["u32", "float"])
        self.run_with(2, buffer("n", "i32", value=3), expect={"p": {"values": [6]}})
        self.run_with(2, buffer("n", "i32", value=-3), status=2, says=["-3 does not fit"])

    def test_a_late_mistake_stops_the_job_before_its_first_launch(self):
        self.write("k.cl", OPENCL)
        result = self.launch(
            code="k.cl", launches=[{"args": GOOD}, {"args": [{"buffer": "p"}, *GOOD[:0:-1]]}], status=2
        )
        self.assertEqual(result["counters"]["waves"], 0)


class Python(Case):
    def test_numbers_are_converted_exactly(self):
        for name, source in SOURCES.items():
            for target in ["gfx1100", "sm_80"]:
                k, out = kernel(source, name[-2:], target=target)[1, 1], np.zeros(1, np.float32)
                for a, n in [(2, 3), (2.0, 3.0), (np.float32(2), np.int64(3)), (2, np.int32(3))]:
                    out[0] = 0
                    k(out, a, n)
                    self.assertEqual(out[0], 6, (name, target, a, n))
                for index, arguments in [
                    (0, (np.zeros(1), 2, 3)),
                    (0, (np.zeros(1, np.uint32), 2, 3)),
                    (1, (out, np.int32(2), 3)),
                    (1, (out, 2**24 + 1, 3)),
                    (1, (out, 1e39, 3)),
                    (2, (out, 2, -1)),
                    (2, (out, 2, 2**32)),
                    (2, (out, 2, 2.5)),
                    (2, (out, 2, np.int32(-1))),
                    (2, (out, 2, np.float32(3))),
                ]:
                    self.assertRaisesRegex(lanewise.BadInput, f"argument {index}", k, *arguments)

    def test_a_number_with_two_meanings_is_refused(self):
        k = kernel(
            ".version 7.8\n.target sm_80\n.address_size 64\n.entry k(.param .u64 p, .param .b32 v) {"
            ".reg .b32 %v; .reg .b64 %a; ld.param.u64 %a, [p]; ld.param.b32 %v, [v]; st.global.b32 [%a], %v; ret; }",
            "ptx",
        )[1, 1]
        out = np.ones(1, np.uint32)
        for value, bits in [(0, 0), (1.5, 0x3FC00000), (np.int32(2), 2), (np.float32(2), 0x40000000)]:
            k(out, value)
            self.assertEqual(out[0], bits)
        for value in [2, 2.0]:
            self.assertRaisesRegex(lanewise.BadInput, r"numpy.int32\(2\) or numpy.float32", k, out, value)

    def test_templates_vectors_and_narrow_types(self):
        source = """template <class T, int N> struct Pair { T a, b; };
            template <class T> __global__ void k(const T* __restrict__ x, Pair<T, 2> pair, bool flag, _Float16 h, __bf16 b) {}
            template __global__ void k<double>(const double*, Pair<double, 2>, bool, _Float16, __bf16);"""
        k = kernel(source, "hip")
        self.assertEqual([each["type"]["element"] for each in k.info["args"][:5]], ["f64", None, "u8", "f16", "bf16"])
        good = [np.zeros(1), bytes(16), True, 1.5, 1.5]
        k[1, 1](*good)
        for index, bad in [(0, np.zeros(1, "f4")), (2, 2), (3, lanewise.bf16(1)), (4, np.float16(1))]:
            self.assertRaisesRegex(
                lanewise.BadInput, f"argument {index}", k[1, 1], *good[:index], bad, *good[index + 1 :]
            )
        vectors = kernel("kernel void k(global float4* x, global uchar* bytes) {}")[1, 1]
        vectors(np.zeros(4, "f4"), np.zeros(4, "f4"))
        self.assertRaisesRegex(lanewise.BadInput, "argument 0", vectors, np.zeros(4), None)
        self.assertRaisesRegex(lanewise.BadInput, "argument 1", vectors, None, np.arange(4))

    def test_a_view_keeps_its_misalignment(self):
        k = kernel("kernel void k(global float4* a, global float4* b) { *b = *a; }", target="sm_80")[1, 1]
        array = np.zeros(16, "f4")
        k(array[4:], np.zeros(4, "f4"))
        self.assertRaisesRegex(lanewise.Fault, "align", k, array[1:], np.zeros(4, "f4"))
