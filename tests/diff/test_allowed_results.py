"""What LangRef allows and forbids. Each result is returned by assembly that does nothing else."""

import unittest

from diff_case import DiffCase

FLUSH = '"denormal-fp-math"="preserve-sign,preserve-sign"'
ONE_UP = "x=0x3f800001,y=0x3f800001,z=0xbf800002"
BITS = "%r = bitcast float %f to i32"


class AllowedResults(DiffCase):
    def verdict_on(self, body, values, result, kind="float", attributes=""):
        lines = body.replace(";", "\n")
        returned = "float %f" if kind == "float" and "%r" not in body else "i32 %r"
        ir = f"define {returned.split()[0]} @f({kind} %x, {kind} %y, {kind} %z) {attributes} {{\n{lines}\nret {returned}\n}}\n"
        return self.with_code(ir + "!0 = !{float 2.5}\n", f"v_mov_b32 v0, {result:#x}", f"--input={values}")["verdict"]

    def check(self, body, values, allowed, forbidden, **keys):
        for result in [*allowed, *forbidden]:
            with self.subTest(body, result=hex(result)):
                self.assertEqual(
                    self.verdict_on(body, values, result, **keys), "agrees" if result in allowed else "miscompiled"
                )

    def test_a_computed_nan(self):
        product = "%f = fmul float %x, %y"
        self.check(product, "x=inf,y=0", [0x7FC00000, 0xFFC00000, 0x7FFFFFFF], [0x7F800001, 0x7F800000, 0])
        self.check(f"{product}; {BITS}", "x=0x7f800001,y=1", [0x7FC00001, 0xFF800001], [0x7F800002, 0x7F800000])
        self.check("%f = call float @llvm.canonicalize.f32(float %x)", "x=0x7f800001", [0x7FC00001], [0x7F800001])

    def test_sign_operations_are_exact(self):
        self.check("%f = fneg float %x", "x=0x7f800001", [0xFF800001], [0xFFC00001, 0x7F800001])
        self.check("%f = call float @llvm.fabs.f32(float %x)", "x=0x80000001", [1], [0], attributes=FLUSH)

    def test_denormal_modes(self):
        product, tiny = "%f = fmul float %x, %y", "x=0x80800000,y=0.5"
        self.check(product, tiny, [0x80400000], [0x80000000])
        self.check(product, tiny, [0x80400000, 0x80000000], [0], attributes=FLUSH)
        self.check(product, tiny, [0], [0x80000000], attributes='"denormal-fp-math"="positive-zero"')
        only_results = '"denormal-fp-math-f32"="preserve-sign,ieee"'
        self.check(product, "x=0x00400000,y=0x7f000000", [0x3F800000], [0], attributes=only_results)

    def test_a_flush_may_be_only_for_the_comparison(self):
        """AMD's atomic min and max work so."""
        largest = "%f = call float @llvm.{}.f32(float %x, float %y)"
        for name in ["maxnum", "maximum", "maximumnum"]:
            self.check(largest.format(name), "x=2,y=0x1", [0x40000000], [1], attributes=FLUSH)
            self.check(largest.format(name), "x=0x80000001,y=-0.0", [0x80000000, 0x80000001], [1], attributes=FLUSH)
            self.check(largest.format(name), "x=0x80000001,y=-0.0", [0x80000000], [0x80000001])
        self.check(largest.format("maximum"), "x=0x80000001,y=0x1", [0, 1], [0x80000001], attributes=FLUSH)

    def test_fusing(self):
        self.check("%f = call float @llvm.fmuladd.f32(float %x, float %y, float %z)", ONE_UP, [0, 0x28800000], [1])
        self.check("%f = call float @llvm.fma.f32(float %x, float %y, float %z)", ONE_UP, [0x28800000], [0])
        pair = "%p = fmul {} float %x, %y; %f = fadd {} float %p, %z"
        self.check(pair.format("contract", "contract"), ONE_UP, [0, 0x28800000], [0xA8800000])
        self.check(pair.format("contract", ""), ONE_UP, [0], [0x28800000])
        negated = "%p = fmul contract float %x, %y; %n = fsub float -0.0, %p; %f = fsub contract float %n, %z"
        self.check(negated, ONE_UP, [0, 0xA8800000], [0x28800000])

    def test_fusing_a_product_that_rounds_to_zero(self):
        negated = "%p = fmul contract float %x, %y; %n = fsub contract float -0.0, %p; %f = fsub contract float %n, %z"
        self.check(negated, "x=0x1,y=0.5,z=0x1", [0x80000001, 0x80000002], [0x80000003])

    def test_fusing_what_folds_to_a_product(self):
        folded = (
            "%p = call contract float @llvm.fma.f32(float %x, float %y, float -0.0); %f = fadd contract float %p, %z"
        )
        self.check(folded, ONE_UP, [0, 0x28800000], [0xA8800000])
        quotient = "%q = fdiv contract {} float %x, 3.0; %f = fadd contract float %q, %z"
        self.assertEqual(self.verdict_on(quotient.format("arcp"), "x=3,z=-1", 0x33000000), "skipped")
        self.assertEqual(self.verdict_on(quotient.format(""), "x=3,z=-1", 0x33000000), "miscompiled")

    def test_an_approximate_fma(self):
        call = "%f = call afn float @llvm.fma.f32(float %x, float %y, float %z)"
        self.check(call, ONE_UP, [0, 0x28800000], [])
        self.assertEqual(self.verdict_on(call, ONE_UP, 1), "skipped")

    def test_a_reduction_in_any_order(self):
        body = """%u = insertelement <3 x float> poison, float %x, i32 0; %v = insertelement <3 x float> %u, float %y, i32 1
            %w = insertelement <3 x float> %v, float %z, i32 2; %f = call float @llvm.vector.reduce.fmax(<3 x float> %w)"""
        self.check(body, "x=1,y=2,z=0x7f800001", [0x3F800000, 0x40000000, 0x7FC00000], [0])
        self.check(body, "x=1,y=2,z=nan", [0x40000000], [0x3F800000, 0x7FC00000])

    def test_flags_on_an_aggregate(self):
        body = """%s = insertvalue [1 x float] poison, float %x, 0; %t = select nsz i1 true, [1 x float] %s, [1 x float] %s
            %f = extractvalue [1 x float] %t, 0"""
        self.check(body, "x=0", [0, 0x80000000], [1])

    def test_other_flags(self):
        self.check("%f = fadd nsz float %x, %y", "x=-0.0,y=0", [0, 0x80000000], [1])
        self.check("%f = fadd float %x, %y", "x=-0.0,y=0", [0], [0x80000000])
        self.check("%f = fdiv arcp float %x, %y", "x=5,y=3", [0x3FD55555, 0x3FD55556], [0x3FD55554])
        chain = "%s = fadd reassoc float %x, %y; %f = fadd reassoc float %s, %z"
        self.check(chain, "x=0.5,y=16777216,z=-16777216", [0, 0x3F000000], [])
        self.assertEqual(self.verdict_on(chain, "x=0.5,y=16777216,z=-16777216", 0x3F800000), "skipped")

    def test_stated_errors(self):
        self.check("%f = fdiv float %x, %y, !fpmath !0", "x=3,y=7", [0x3EDB6DB5, 0x3EDB6DB9], [0x3EDB6DB3, 0x3EDB6DBB])
        self.check("%f = call float @llvm.sqrt.f32(float %x)", "x=2", [0x3FB504F3], [0x3FB504F4])
        self.check("%f = call float @llvm.exp2.f32(float %x)", "x=0.5", [0x3FB504F0, 0x3FB504F6], [0x3FB504FA])

    def test_minimums(self):
        call = "%f = call float @llvm.{}.f32(float %x, float %y)"
        self.check(call.format("minnum"), "x=nan,y=1", [0x3F800000], [0x7FC00000])
        self.check(call.format("minnum"), "x=0x7f800001,y=1", [0x3F800000, 0x7FC00000], [0])
        self.check(call.format("minimum"), "x=nan,y=1", [0x7FC00000], [0x3F800000])
        self.check(call.format("minimum"), "x=0,y=-0.0", [0x80000000], [0])

    def test_undef_and_freeze(self):
        self.check("%r = or i32 undef, 255", "x=0", [0xFF, 0x12FF], [0xFE], kind="i32")
        frozen = "%s = shl i32 %x, %y; %k = freeze i32 %s; %r = and i32 %k, 65535"
        self.check(frozen, "x=1,y=32", [0, 0xFFFF], [0x10000], kind="i32")
        unset = "%p = alloca i32, addrspace(5); store i8 7, ptr addrspace(5) %p; %r = load i32, ptr addrspace(5) %p"
        self.check(unset, "x=0", [7, 0xABCDEF07], [8], kind="i32")

    def test_poison_and_undefined_inputs_are_not_judged(self):
        for body, values in [
            ("%r = add nsw i32 %x, %y", "x=0x7fffffff,y=1"),
            ("%r = lshr exact i32 %x, %y", "x=3,y=1"),
            ("%r = or disjoint i32 %x, %y", "x=3,y=1"),
            ("%r = sdiv i32 %x, %y", "x=0x80000000,y=-1"),
            ("%r = call range(i32 0, 5) i32 @llvm.ctpop.i32(i32 %x)", "x=-1"),
            ("%p = inttoptr i32 %x to ptr; %r = load i32, ptr %p", "x=0"),
            ("%c = icmp eq i32 %x, undef; br i1 %c, label %a, label %a; a:; %r = add i32 1, 1", "x=0"),
        ]:
            self.assertEqual(self.verdict_on(body, values, 0x55, kind="i32"), "skipped", body)

    def test_a_fault_after_a_value_with_no_bound(self):
        ir = "define float @f(float %x) {{ %r = call {} float @llvm.sqrt.f32(float %x) ret float %r }}"
        stray = "v_mov_b32 v1, 0; v_mov_b32 v2, 0; global_load_b32 v0, v[1:2], off"
        self.assertEqual(self.with_code(ir.format("afn"), stray, "--input=x=2")["verdict"], "skipped")
        self.assertEqual(self.with_code(ir.format(""), stray, "--input=x=2")["verdict"], "miscompiled")

    def test_a_branch_on_what_may_be_fused(self):
        body = """%m = call float @llvm.fmuladd.f32(float %x, float %y, float %z); %c = fcmp oeq float %m, 0.0
            br i1 %c, label %a, label %b; a:; br label %b; b:; %r = phi i32 [1, %a], [2, %0]"""
        self.check(body, ONE_UP, [1, 2], [3])


if __name__ == "__main__":
    unittest.main()
