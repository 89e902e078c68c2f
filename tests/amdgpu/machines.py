"""What differs between AMD GPUs, as data. The chapters ask about these fields and never about a GPU's name.

A section number is the RDNA3 manual's unless it says Vega. "Captured" means a published hardware result, most of them
from AMD's rocjitsu emulator (github.com/ROCm/rocm-systems). Where a capture and a manual disagree, the capture wins.
"""

import re
from dataclasses import dataclass, replace

#: Vega's mnemonics as RDNA3 spells them. The rules apply in order, each to the result of the last.
VEGA_NAMES = (
    (r"s_ff1_", "s_ctz_"),
    (r"s_flbit_i32_b", "s_clz_i32_u"),
    (r"s_flbit_", "s_cls_"),
    (r"s_(and|or)n1_", r"s_\1_not0_"),
    (r"s_(and|or)n2_", r"s_\1_not1_"),
    (r"_tru_", "_t_"),
    (r"v_ffbh_u32", "v_clz_i32_u32"),
    (r"v_ffbl_b32", "v_ctz_i32_b32"),
    (r"v_ffbh_i32", "v_cls_i32"),
    (r"v_addc_co", "v_add_co_ci"),
    (r"v_subb(rev|)_co", r"v_sub\1_co_ci"),
    (r"v_(add|sub|subrev)_([iu]\d\d)", r"v_\1_nc_\2"),
    (r"v_(mul|mad)_legacy_f32", r"v_\1_dx9_zero_f32"),
    (r"_legacy", ""),
    (r"cvt_pk(rtz|norm)", r"cvt_pk_\1"),
    (r"cvt_rpi", "cvt_nearest"),
    (r"cvt_flr", "cvt_floor"),
    (r"ds_read", "ds_load"),
    (r"ds_write", "ds_store"),
    (r"ds_wrxchg", "ds_storexchg"),
    (r"(load|store|xchg)2", r"\1_2addr"),
    (r"st64", "_stride64"),
    (r"ds_cmpst_", "ds_cmpstore_"),
    (r"dwordx(\d+)", lambda match: f"b{32 * int(match[1])}"),
    (r"dword", "b32"),
    (r"ubyte(_d16|$)", r"u8\1"),
    (r"sbyte", "i8"),
    (r"_byte", "_b8"),
    (r"ushort", "u16"),
    (r"sshort", "i16"),
    (r"short", "b16"),
    (r"_format(_d16_hi|_d16)", r"\1_format"),
    (r"(atomic_[a-z]+)$", r"\1_u32"),
    (r"(atomic_[a-z]+)_x2", r"\1_u64"),
    (r"atomic_s(min|max)_u", r"atomic_\1_i"),
    (r"atomic_u(min|max)", r"atomic_\1"),
)

#: Table 52, in the order of the format's number. A name lists the components from the highest bits down.
SCALED = "unorm snorm uscaled sscaled uint sint"
RDNA3_LAYOUTS = {
    "8": SCALED,
    "16": f"{SCALED} float",
    "8_8": SCALED,
    "32": "uint sint float",
    "16_16": f"{SCALED} float",
    "10_11_11": "float",
    "11_11_10": "float",
    "10_10_10_2": "unorm snorm uint sint",
    "2_10_10_10": SCALED,
    "8_8_8_8": SCALED,
    "32_32": "uint sint float",
    "16_16_16_16": f"{SCALED} float",
    "32_32_32": "uint sint float",
    "32_32_32_32": "uint sint float",
}
FORMATS = [(layout, number) for layout, numbers in RDNA3_LAYOUTS.items() for number in numbers.split()]


@dataclass(frozen=True, eq=False)
class Machine:
    target: str
    lanes: int
    #: For llvm-mc.
    features: str = "+real-true16"
    renamings: tuple = ()
    #: Rows that this wave size cannot use.
    absent: str = "$^"

    # Registers and entry
    sgprs: int = 106
    has_null: bool = True
    has_zero_flags_as_operands: bool = False
    sets_up_flat_scratch: bool = False
    #: Whether scalar indexing goes on from the last SGPR into VCC (3.3.1.4).
    indexes_into_vcc: bool = True
    #: Whether a 64-bit scalar move ignores the lowest bit of its index (3.3.1.3). Otherwise that must be 0.
    aligns_scalar_index: bool = True

    # ALU
    s_max_sets_scc_on_tie: bool = False
    #: Whether 16-bit operands are named as v1.l and v1.h (7.4), or else chosen with op_sel.
    names_halves: bool = True
    #: The instructions with a 16-bit result that keep the other half of the register.
    keeps_other_half: str = ".*"
    cmpx_writes_sgprs: bool = False
    #: Which of two quiet NaNs min and max give.
    min_max_nan: int = 0
    #: Whether the captures of NaNs, zeros and conversions were made on this generation.
    is_captured: bool = True
    dot2_is_captured: bool = True
    two_over_pi_bits: tuple = (1184,)

    # Lanes
    vector_forms: tuple = ("dpp16", "dpp8", "e64_dpp")
    dpp_controls: tuple = ("quad_perm", "row_shl", "row_shr", "row_ror", "row_mirror", "row_half_mirror")
    has_fetch_inactive: bool = True
    #: How many lanes ds_permute and ds_bpermute reach.
    permute_span: int = 32

    # Memory
    cmpstore_takes_comparand_first: bool = False
    #: Whether a two-address store with equal offsets stores only its first data (Vega 10.3.3).
    equal_offsets_store_first: bool = False
    loads_into_lds: bool = False
    scratch_modes: tuple = ("v", "s", "sv", "")
    #: "select" if OOB_SELECT chooses the range check (9.4.1), or "kind" if the kind of buffer does (Vega 8.1.5).
    range_check: str = "select"
    #: The values of descriptor bits 63:62 that swizzle, with their element sizes.
    swizzles: tuple = ((1, 4), (3, 16))
    #: Whether the data format holds stride bits 17:14 for an untyped access that adds the lane (Vega 8.1.8).
    has_wide_stride: bool = False
    has_split_format: bool = False

    #: The encodings of what is not modelled, each with the place of its opcode (chapter 15, and Vega 13).
    encodings: tuple = (
        ("ds", 0xD802_0000, 18),
        ("ds", 0xD800_0000, 18),
        ("export", 0xF800_0000, 0),
        ("interpolation", 0x0402_0100_CD00_0000, 16),
        ("lds-direct", 0xCE00_0000, 20),
    )

    def __str__(self):
        return f"{self.target} wave{self.lanes}"

    def modern(self, name):
        for pattern, replacement in self.renamings:
            name = re.sub(pattern, replacement, name)
        return name


GFX1100 = Machine("gfx1100", 32, dpp_controls=(*Machine.dpp_controls, "row_share", "row_xmask"))
GFX900 = Machine(
    "gfx900",
    64,
    features="-xnack",
    renamings=VEGA_NAMES,
    sgprs=102,
    has_null=False,
    has_zero_flags_as_operands=True,
    sets_up_flat_scratch=True,
    indexes_into_vcc=False,
    aligns_scalar_index=False,
    names_halves=False,
    # The manual says so of some of these, and LLVM's zeroesHigh16BitsOfDest of the others.
    keeps_other_half=r"v_(mad|mac|madak|madmk|fma|div_fixup|min3|max3|med3)_.16|v_(add|sub)_i16",
    cmpx_writes_sgprs=True,
    min_max_nan=1,
    is_captured=False,
    dot2_is_captured=False,
    two_over_pi_bits=(1184, 1201),
    vector_forms=("dpp16", "sdwa"),
    dpp_controls=(*Machine.dpp_controls, "wave_shl", "wave_shr", "wave_rol", "wave_ror", "row_bcast"),
    has_fetch_inactive=False,
    permute_span=64,
    cmpstore_takes_comparand_first=True,
    equal_offsets_store_first=True,
    loads_into_lds=True,
    scratch_modes=("v", "s"),
    range_check="kind",
    swizzles=((2, 4),),
    has_wide_stride=True,
    has_split_format=True,
    encodings=(
        ("ds", 0xD801_0000, 17),
        ("export", 0xC400_0000, 0),
        ("interpolation", 0xD400_0000, 16),
        ("valu", 0xD000_0000, 16),
    ),
)
MACHINES = [
    GFX900,
    replace(GFX900, target="gfx906"),
    GFX1100,
    replace(GFX1100, lanes=64, features="+real-true16,+wavefrontsize64", absent="v_dual_.*"),
    replace(GFX1100, target="gfx1150", s_max_sets_scc_on_tie=True),
]
