"""Attributes and metadata that make an input undefined. The rules are LangRef's and AMDGPUUsage's."""

import re
import unittest
from typing import NamedTuple

from diff_case import DiffCase

WRONG = "v_mov_b32 v0, 0xbad"
O2 = "--passes=default<O2>"
METADATA = """
!0 = !{}
!1 = distinct !{!1}
!2 = distinct !{!2, !1}
!3 = !{!2}
!4 = distinct !{!4, !1}
!5 = !{!2, !4}
!10 = !{!"root"}
!11 = !{!"char", !10, i64 0}
!12 = !{!"int", !11, i64 0}
!13 = !{!"float", !11, i64 0}
!14 = !{!"pair", !12, i64 0, !12, i64 4}
!15 = !{!"another root"}
!16 = !{!"stranger", !15, i64 0}
!20 = !{!12, !12, i64 0}
!21 = !{!13, !13, i64 0}
!22 = !{!11, !11, i64 0}
!23 = !{!14, !12, i64 0}
!24 = !{!14, !12, i64 4}
!25 = !{!12, !12, i64 0, i64 1}
!26 = !{!16, !16, i64 0}
!27 = !{i64 0, i64 4, !21}
!30 = !{i64 8}
!31 = !{i32 0, i32 3, i32 5, i32 9}
!32 = !{i32 5, i32 6}
!33 = !{!"address"}
"""
# %a and %b meet if i is 4, and %a is in no object if i is 7.
PROLOGUE = """
%low = and i32 %i, 7; %far = icmp eq i32 %low, 7; %index = select i1 %far, i32 100000, i32 %low
%a = getelementptr i32, GP %p, i32 %index; %b = getelementptr i32, GP %p, i32 4; %meets = icmp eq i32 %low, 4
"""
STORE_THEN_LOAD = "store i32 %x, GP %a{}; %r = load i32, GP %b{}"
CALL = "%r = call i32 @g(GP %a, GP %b, i32 %x)"
G_STORES_THEN_LOADS = STORE_THEN_LOAD.format("", "") + "; ret i32 %r"


def function(head, body):
    return f"define {head} {{\n{body}\n}}\n"


def callee(body, a="", b="", attributes=""):
    return function(f"i32 @g(GP {a} %a, GP {b} %b, i32 %x) noinline {attributes}", body)


def if_four(action, value="%x"):
    """Does it only if that is 4."""
    return f"%is = icmp eq i32 {value}, 4; br i1 %is, label %do, label %done; do:; {action}; br label %done; done:"


class Promise(NamedTuple):
    """@f's body and the rest of the file, with the promise in «». `breach` breaks it, and `kept` does not."""

    body: str
    rest: str = ""
    breach: str = "i=4,x=4"
    kept: str = "i=1,x=1"
    attributes: str = ""

    def ir(self, promises=True):
        head = f"i32 @f(GP %p, i32 %i, i32 %x) {self.attributes}"
        text = function(head, f"{PROLOGUE}{self.body}; ret i32 %r") + self.rest + METADATA
        text = re.sub("«(.*?)»", r"\1" if promises else "", text)
        return text.replace(";", "\n").replace("GP", "ptr addrspace(1)").replace("SP", "ptr addrspace(5)")


STACK = "%s = alloca i32, addrspace(5); store i32 %x, SP %s; "
SLOT = "%slot = alloca GP, addrspace(5); "
RELOADED = SLOT + "store GP %a, SP %slot; %q = load GP, SP %slot«, {}»; "
LOADS_IF_FOUR = if_four("%v = load i32, GP %a") + "; %r = phi i32 [%v, %do], [%x, %0]; ret i32 %r"
STORES_IF_FOUR = if_four("store i32 1, GP %a") + "; ret i32 %x"
SAVES = function("void @save(GP «CAPTURES» %q, SP %slot) noinline", "store GP %q, SP %slot; ret void")
SAVED = SLOT + "call void @save(GP %b, SP %slot); %q = load GP, SP %slot; "
ASSUME = "call void @llvm.assume(i1 true) «[{}]»; %r = add i32 %x, 0"
PROMISES = {
    "alias scopes": Promise(STORE_THEN_LOAD.format("«, !alias.scope !3»", ", !noalias !3")),
    "alias scopes on a call": Promise(
        "%u = call i32 @g(GP %a, GP %b, i32 %x)«, !noalias !5»; %r = load i32, GP %b, !alias.scope !3",
        callee("store i32 %x, GP %a; ret i32 0"),
    ),
    "alias scopes on a memset": Promise(
        "call void @llvm.memset.p1.i32(GP %a, i8 1, i32 4, i1 false)«, !alias.scope !3»; %r = load i32, GP %b, !noalias !3"
    ),
    "tbaa": Promise(STORE_THEN_LOAD.format("«, !tbaa !21»", ", !tbaa !20")),
    "tbaa fields": Promise(STORE_THEN_LOAD.format("«, !tbaa !23»", ", !tbaa !24")),
    "tbaa constant": Promise(STORE_THEN_LOAD.format("", "«, !tbaa !25»")),
    "tbaa.struct": Promise(
        "call void @llvm.memcpy.p1.p1.i32(GP %a, GP %p, i32 4, i1 false)«, !tbaa.struct !27»; "
        "%r = load i32, GP %b, !tbaa !20"
    ),
    "invariant.load after a store": Promise(STORE_THEN_LOAD.format("", "«, !invariant.load !0»")),
    "invariant.load before a store": Promise("%r = load i32, GP %b«, !invariant.load !0»; store i32 %x, GP %a"),
    "invariant.group": Promise(
        "%u = load i32, GP %b«, !invariant.group !0»; " + STORE_THEN_LOAD.format("", ", !invariant.group !0")
    ),
    "invariant.start": Promise(
        "«%t = call ptr @llvm.invariant.start.p1(i64 4, GP %b)»; store i32 %x, GP %a; %r = load i32, GP %b; "
        "«call void @llvm.invariant.end.p1(ptr %t, i64 4, GP %b)»; store i32 0, GP %b"
    ),
    "constant address space": Promise(
        "store i32 %x, GP %a; «%c = addrspacecast GP %b to ptr addrspace(4); %u = load i32, ptr addrspace(4) %c»; "
        "%r = load i32, GP %b"
    ),
    "noalias.addrspace": Promise(
        STACK + "%fs = addrspacecast SP %s to ptr; %fp = addrspacecast GP %p to ptr; "
        "%q = select i1 %meets, ptr %fs, ptr %fp; %r = atomicrmw xchg ptr %q, i32 1 monotonic«, !noalias.addrspace !32»"
    ),
    "noalias": Promise(CALL, callee(G_STORES_THEN_LOADS, a="«noalias»")),
    "noalias on what is read": Promise(CALL, callee(G_STORES_THEN_LOADS, b="«noalias»")),
    "noalias at the call": Promise("%r = call i32 @g(GP «noalias» %a, GP %b, i32 %x)", callee(G_STORES_THEN_LOADS)),
    "dereferenceable": Promise(CALL, callee(LOADS_IF_FOUR, a="«dereferenceable(4) align 4»"), "i=7"),
    "dereferenceable_or_null": Promise(
        "%q = select i1 %meets, GP null, GP %a; %r = call i32 @g(GP %q, GP %b, i32 %x)",
        callee("ret i32 %x", a="«dereferenceable_or_null(4)»"),
        "i=7",
        "i=4",
    ),
    "!dereferenceable": Promise(RELOADED.format("!dereferenceable !30") + "%r = add i32 %x, 0", breach="i=7"),
    "sret": Promise(
        "call void @g(GP «sret(i32)» %a); %r = add i32 %x, 0", function("void @g(GP «sret(i32)» %a)", "ret void"), "i=7"
    ),
    "align": Promise(CALL, callee("%r = load i32, GP %a; ret i32 %r", a="«align 8»"), "i=1", "i=2"),
    "!align": Promise(RELOADED.format("!align !30") + "%r = load i32, GP %q", breach="i=1", kept="i=2"),
    "align of an object": Promise(
        STACK
        + "%big = alloca i32, align 16, addrspace(5); %q = select i1 %meets, SP %s, SP %big; %r = call i32 @g(SP %q)",
        function("i32 @g(SP «align 16 noundef» %q)", "ret i32 1"),
    ),
    "nonnull": Promise(
        "%q = select i1 %meets, GP null, GP %a; %r = call i32 @g(GP %q, GP %b, i32 %x)",
        callee("%c = icmp eq GP %a, null; %r = zext i1 %c to i32; ret i32 %r", a="«nonnull»"),
    ),
    "range": Promise("%r = call i32 @g(i32 %x)", function("i32 @g(i32 «range(i32 0, 4)» %x)", "ret i32 %x")),
    "!range": Promise("%r = load i32, GP %p«, !range !31»", breach="p+0=4", kept="p+0=5"),
    "nofpclass": Promise(
        "%f = bitcast i32 %x to float; %r = call i32 @g(float «nofpclass(sub)» %f)",
        function("i32 @g(float %f)", "%r = bitcast float %f to i32; ret i32 %r"),
        kept="x=0",
    ),
    "noundef": Promise(
        "%u = select i1 %meets, i32 undef, i32 %x; %r = call i32 @g(i32 %u)",
        function("i32 @g(i32 «noundef» %u)", "ret i32 1"),
    ),
    "nocreateundeforpoison": Promise(
        "%u = call i32 @g(i32 %x); %f = freeze i32 %u; %r = and i32 %f, 1",
        function("i32 @g(i32 %x) «nocreateundeforpoison»", "%r = shl nuw i32 %x, 30; ret i32 %r"),
    ),
    "returned": Promise(
        "%r = call i32 @g(i32 %x)", function("i32 @g(i32 «returned» %x) noinline", "%r = and i32 %x, 3; ret i32 %r")
    ),
    "dead_on_return": Promise(
        "%u = call i32 @g(GP %a, GP %b, i32 %x); %v = load i32, GP %b; %r = udiv i32 1, %v",
        callee("store i32 %x, GP %a; ret i32 0", a="«dead_on_return»"),
        kept="i=1,p+16=1",
    ),
    "initializes before a load": Promise(CALL, callee(LOADS_IF_FOUR, a="«initializes((0, 4))»")),
    "initializes without a store": Promise(
        "%u = call i32 @g(GP %b, GP %b, i32 %x); %v = load i32, GP %b; %r = udiv i32 1, %v",
        callee(STORES_IF_FOUR, a="«initializes((0, 4))»"),
        "x=1,p+16=1",
        "x=4",
    ),
    "writable": Promise(
        "%q = select i1 %meets, GP @k, GP %p; %r = call i32 @g(GP %q, GP %b, i32 %x)",
        callee("ret i32 %x", a="«writable» dereferenceable(4)") + "@k = addrspace(1) constant i32 1",
    ),
    "readonly": Promise(CALL, callee(STORES_IF_FOUR, a="«readonly»")),
    "readnone": Promise(CALL, callee(LOADS_IF_FOUR, a="«readnone»")),
    "writeonly": Promise(CALL, callee(LOADS_IF_FOUR, a="«writeonly»")),
    "memory(read)": Promise(CALL, callee(STORES_IF_FOUR, attributes="«memory(read)»")),
    "memory(write)": Promise(CALL, callee(LOADS_IF_FOUR, attributes="«memory(write)»")),
    "memory at the call": Promise(CALL + " «memory(argmem: read)»", callee(STORES_IF_FOUR)),
    "memory(argmem)": Promise(
        SLOT + "store GP %a, SP %slot; %r = call i32 @g(SP %slot, i32 %x)",
        function("i32 @g(SP %s, i32 %x) «memory(argmem: readwrite)»", "%a = load GP, SP %s; " + STORES_IF_FOUR),
    ),
    "captures(none)": Promise(
        SAVED + if_four("%u = load i32, GP %q") + "; %r = add i32 %x, 0", SAVES.replace("CAPTURES", "captures(none)")
    ),
    "captures(read_provenance)": Promise(
        SAVED + "%r = load i32, GP %q; " + if_four("store i32 0, GP %q"),
        SAVES.replace("CAPTURES", "captures(address, read_provenance)"),
    ),
    "!captures": Promise(
        SLOT + "store GP %b, SP %slot«, !captures !33»; %q = load GP, SP %slot; "
        f"{if_four('store i32 0, GP %q')}; %r = add i32 %x, 0"
    ),
    "tail": Promise(
        STACK + "%r = «tail» call i32 @g(SP %s, i32 %x)",
        function("i32 @g(SP %a, i32 %x) noinline", LOADS_IF_FOUR.replace("GP", "SP")),
    ),
    "noreturn at the call": Promise(
        if_four("call void @g() «noreturn»") + "; %r = add i32 %x, 0", function("void @g()", "ret void")
    ),
    "norecurse": Promise(
        "%r = call i32 @g(i32 %x)",
        function("i32 @g(i32 %x) «norecurse»", if_four("%u = call i32 @g(i32 0)") + "; ret i32 %x"),
    ),
    "nosync": Promise(
        if_four("call void @llvm.amdgcn.s.barrier()") + "; %r = add i32 %x, 0", attributes="convergent «nosync»"
    ),
    "!callees": Promise(
        "%callee = select i1 %meets, ptr @g, ptr @h; %r = call i32 %callee()«, !callees !{ptr @h}»",
        function("i32 @g()", "ret i32 1") + function("i32 @h()", "ret i32 2"),
    ),
    "signext on one side": Promise(
        "%callee = select i1 %meets, ptr @g, ptr @h; %r = call i32 %callee(i8 -1)",
        function("i32 @g(i8 «signext» %c)", "%r = sext i8 %c to i32; ret i32 %r") + function("i32 @h(i8)", "ret i32 2"),
    ),
    "a store after lifetime.end": Promise(
        "%s = alloca i32, addrspace(5); «call void @llvm.lifetime.start.p5(SP %s); call void @llvm.lifetime.end.p5(SP %s)»; "
        f"{if_four('store i32 1, SP %s')}; %r = add i32 %x, 0"
    ),
    "a store before lifetime.start": Promise(
        f"%s = alloca i32, addrspace(5); {if_four('store i32 1, SP %s')}; «call void @llvm.lifetime.start.p5(SP %s)»; "
        "%r = add i32 %x, 0"
    ),
    "assume": Promise("%ok = xor i1 %meets, true; «call void @llvm.assume(i1 %ok)»; %r = add i32 %x, 0"),
    "assume align": Promise(ASSUME.format('"align"(GP %a, i64 16, i64 4)')),
    "assume dereferenceable": Promise(ASSUME.format('"dereferenceable"(GP %a, i64 4)'), breach="i=7"),
    "assume nonnull": Promise("%q = select i1 %meets, GP null, GP %a; " + ASSUME.format('"nonnull"(GP %q)')),
    "assume separate_storage": Promise(
        "%q = select i1 %meets, GP %b, GP @k; " + ASSUME.format('"separate_storage"(GP %p, GP %q)'),
        "@k = addrspace(1) constant i32 1",
    ),
    "amdgpu-no-workitem-id-x": Promise(
        "%r = call i32 @g(i32 %x)",
        function("i32 @g(i32 %x)", if_four("%u = call i32 @llvm.amdgcn.workitem.id.x()") + "; ret i32 %x"),
        attributes='«"amdgpu-no-workitem-id-x"»',
    ),
    "a function's workgroup size": Promise(
        "%r = add i32 %x, 0", breach="%lanes=4", kept="%lanes=3", attributes='«"amdgpu-flat-work-group-size"="1,2"»'
    ),
    "a callee's workgroup size": Promise(
        "%r = call i32 @g()",
        function('i32 @g() «"amdgpu-flat-work-group-size"="1,2"»', "ret i32 1"),
        "%lanes=4",
        "%lanes=3",
    ),
}

# Accesses that meet when i is 4, and may.
LOOP = """%c = getelementptr i8, GP %p, i32 64; br label %loop; loop:; %n = phi i32 [0, %0], [1, %loop]; %first = icmp eq i32 %n, 0
call void @llvm.experimental.noalias.scope.decl(metadata !3)
%to = select i1 %first, GP %a, GP %c; %from = select i1 %first, GP %p, GP %b
store i32 %x, GP %to, !alias.scope !3; %r = load volatile i32, GP %from, !noalias !3
br i1 %first, label %loop, label %end; end:"""
ALLOWED = {
    "tbaa char": Promise(STORE_THEN_LOAD.format(", !tbaa !22", ", !tbaa !20")),
    "tbaa field and scalar": Promise(STORE_THEN_LOAD.format(", !tbaa !24", ", !tbaa !20")),
    "tbaa of two roots": Promise(STORE_THEN_LOAD.format(", !tbaa !26", ", !tbaa !20")),
    "two loads": Promise(
        "%u = load i32, GP %a, !tbaa !21, !alias.scope !3; %r = load i32, GP %b, !tbaa !20, !noalias !3"
    ),
    "a part of the scopes": Promise(STORE_THEN_LOAD.format(", !alias.scope !5", ", !noalias !3")),
    "a scope that is declared again": Promise(LOOP),
    "scopes in two calls": Promise(
        "%u = call i32 @g(GP %a, GP %p, i32 %x); %r = call i32 @g(GP %p, GP %b, i32 %x)",
        callee(STORE_THEN_LOAD.format(", !alias.scope !3", ", !noalias !3") + "; ret i32 %r"),
    ),
    "noalias loads": Promise(
        CALL, callee("%u = load i32, GP %a; %r = load i32, GP %b; ret i32 %r", "noalias", "noalias")
    ),
    "noalias after the call": Promise(
        "%u = call i32 @g(GP %a, GP %b, i32 %x); %r = load i32, GP %b",
        callee("store i32 %x, GP %a; ret i32 0", "noalias"),
    ),
    "readonly, and a store by another pointer": Promise(CALL, callee(G_STORES_THEN_LOADS, b="readonly")),
    "writeonly, and a load of its own store": Promise(
        CALL, callee("store i32 %x, GP %a; %r = load i32, GP %a; ret i32 %r", "writeonly initializes((0, 4))")
    ),
    "memory(none), and its own stack": Promise(
        CALL, callee(STACK + "%r = load i32, SP %s; ret i32 %r", attributes="memory(none)")
    ),
    "a pointer captured by the result": Promise(
        "%q = call GP @g(GP %a); store i32 %x, GP %q; %r = load i32, GP %b",
        function("GP @g(GP readnone captures(ret: address, provenance) %a)", "ret GP %a"),
    ),
    "a laundered invariant.group": Promise(
        "%u = load i32, GP %b, !invariant.group !0; store i32 %x, GP %a; "
        "%c = call GP @llvm.launder.invariant.group.p1(GP %b); %r = load i32, GP %c, !invariant.group !0"
    ),
    "a byval argument of a tail call": Promise(
        STACK + "%r = tail call i32 @g(SP byval(i32) %s)",
        function("i32 @g(SP byval(i32) %s)", "%r = load i32, SP %s; ret i32 %r"),
    ),
}

PLAIN = "%r = add i32 %x, 0"
UNDECIDED = {
    "attribute my-own is unknown": Promise(PLAIN, attributes='«"my-own"»'),
    "attribute nodivergencesource is not modelled": Promise(CALL + " «nodivergencesource»", callee("ret i32 1")),
    "attribute allocptr is not modelled": Promise(CALL, callee("ret i32 1", "«allocptr»")),
    "metadata my.own is unknown": Promise("%r = load i32, GP %p«, !my.own !0»"),
    "metadata amdgpu.uniform is not modelled": Promise("%r = load i32, GP %p«, !amdgpu.uniform !0»"),
    "metadata on.variable is unknown": Promise(
        "%r = load i32, GP @k", "@k = addrspace(1) constant i32 1«, !on.variable !0»"
    ),
    "llvm.loop.parallel_accesses is not modelled": Promise(
        PLAIN + "; br label %end«, !llvm.loop !40»; end:",
        '!40 = distinct !{!40, !{!"llvm.loop.parallel_accesses", !41}}; !41 = distinct !{}',
    ),
    "bundle deopt is not modelled": Promise(CALL + ' «["deopt"()]»', callee("ret i32 1")),
    "bundle nofree is not modelled": Promise(ASSUME.format('"nofree"(GP %p)')),
    "noalias is not modelled on a result": Promise(
        "%q = call GP @g(GP %p); " + PLAIN, function("«noalias» GP @g(GP %p)", "ret GP %p")
    ),
    "speculatable": Promise(CALL, callee("%r = udiv i32 1, %x; ret i32 %r", attributes="«speculatable»")),
    "weak cmpxchg": Promise("%u = cmpxchg «weak» GP %p, i32 0, i32 1 monotonic monotonic; " + PLAIN),
    "inreg": Promise("%r = call i32 @g(i32 «inreg» %x)", function("i32 @g(i32 «inreg» %x)", "ret i32 %x")),
    "another float mode": Promise(
        CALL, callee("%f = sitofp i32 %x to float; ret i32 1", attributes='«"denormal-fp-math"="preserve-sign"»')
    ),
    "captures attribute hides it": Promise(CALL, callee("%u = ptrtoint GP %a to i64; ret i32 1", "«captures(none)»")),
}


class Attributes(DiffCase):
    def wrong_code(self, ir, values):
        return self.with_code(ir, WRONG, f"--input={values}")

    def test_only_a_breach_excuses_wrong_code(self):
        for name, promise in PROMISES.items():
            with self.subTest(name):
                excused = self.wrong_code(promise.ir(), promise.breach)
                self.assertEqual((excused["verdict"], excused["judged"]), ("skipped", 0), excused)
                self.assertGreater(excused["discarded"], 0, excused)
                self.assertEqual(self.wrong_code(promise.ir(), promise.kept)["verdict"], "miscompiled")
                self.assertEqual(self.wrong_code(promise.ir(promises=False), promise.breach)["verdict"], "miscompiled")

    def test_the_optimiser_may_count_on_each(self):
        for name, promise in (PROMISES | ALLOWED).items():
            with self.subTest(name):
                inputs = [f"--input={promise.breach}", f"--input={promise.kept}"]
                [found] = self.diff(self.write("f.ll", promise.ir()), O2, "--function=f", *inputs)
                self.assertEqual(found["verdict"], "agrees", found)

    def test_what_a_promise_leaves_open_is_judged(self):
        for name, promise in ALLOWED.items():
            with self.subTest(name):
                found = self.wrong_code(promise.ir(), promise.breach)
                self.assertEqual(found["verdict"], "miscompiled", found)

    def test_what_is_not_modelled_never_convicts(self):
        for reason, promise in UNDECIDED.items():
            with self.subTest(reason):
                found = self.wrong_code(promise.ir(), promise.kept)
                self.assertEqual(found["verdict"], "skipped")
                self.assertIn(reason, found["reason"])
                self.assertEqual(self.wrong_code(promise.ir(promises=False), promise.kept)["verdict"], "miscompiled")

    def test_a_store_to_a_kernels_byref_argument_is_undefined(self):
        ir = (
            "define amdgpu_kernel void @f(ptr addrspace(1) byref(i32) %p) { store i32 1, ptr addrspace(1) %p ret void }"
        )
        self.assertEqual(self.verdicts(ir), {"f": "skipped"})

    def test_an_unknown_attribute_leaves_right_code_agreeing(self):
        self.all_agree('define i32 @f(i32 %x) "my-own" { ret i32 %x }')

    def test_one_undecided_input_keeps_it_from_agreeing(self):
        ir = 'define i8 @f(i8 %x) "my-own" { %r = call i8 @llvm.umax.i8(i8 %x, i8 1) ret i8 %r }'
        self.assertEqual(self.with_code(ir, "s_nop 0")["verdict"], "skipped")

    def test_generated_inputs_keep_promises(self):
        ir = """define float @f(i32 noundef range(i32 1000, 1010) %i, float noundef nofpclass(nan norm) %x, ptr %p) {
          %flag = load i8, ptr %p, !range !{i8 0, i8 2}, !noundef !{}
          ret float %x
        }"""
        [found] = self.diff(self.write("f.ll", ir))
        self.assertEqual((found["verdict"], found["discarded"]), ("agrees", 0))


if __name__ == "__main__":
    unittest.main()
