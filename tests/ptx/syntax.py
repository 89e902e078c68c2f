"""One well-formed line of PTX for each spelling, and what ptxas thinks of such lines."""

import re
import subprocess
import tempfile

from harness import need
from nvidia.cases import fragment_size
from nvidia.spellings import bits_of

HEAD = """.version {version}
.target sm_{sm}
.address_size 64
.visible .entry k() {{ .reg .pred p1; .reg .b8 p8; .reg .b16 p16; .reg .b32 p32; .reg .b64 p64; {wide} L:
"""


def _operand(spelling, text):
    if text in ("[]", "label"):
        return "[p64]" if text == "[]" else "L"
    if text[0] == "#":
        return {"applypriority": "128", "pmevent": "1"}.get(spelling.name, "16")
    kind = spelling.type_of(text).replace("any", "pred")
    count = next((int(word[1]) for word in spelling.qualifiers if re.fullmatch(r"[vx]\d", word)), 0) * ("*" in text)
    if "*" in text and spelling.name in ("mma", "wmma"):
        count = fragment_size(spelling, text[-1].replace("v", spelling.qualifiers[1]), kind)
        kind = "b64" if kind == "f64" else "b32"
    name = f"p{bits_of(kind)}"
    name += "|p1" * ("|" in text and (spelling.name in ("lop3", "elect") or "x2" in str(spelling)))
    return "{" + ", ".join([name] * count) + "}" if count else name


def operands(spelling):
    combines = spelling.name in ("set", "setp") and {"and", "or", "xor"} & set(spelling.qualifiers)
    words = [_operand(spelling, each) for each in spelling.operands if each[-1] != "?" or combines]
    return ", ".join(words + ["p64"] * ("L2::cache_hint" in spelling.qualifiers))


def module(lines, sm, version):
    wide = ".reg .b128 p128;" * (sm >= 70 and version >= 83)
    return HEAD.format(version=f"{version // 10}.{version % 10}", sm=sm, wide=wide) + "\n".join(lines) + "\n}\n"


def refused_by_ptxas(lines, sm, version):
    """Its first complaint about each line that it refuses, by the line's index."""
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
        # The last line is always refused, which spares the code generation.
        file.write(module([*lines, "add.u32 p32, p32;"], sm, version))
        file.flush()
        errors = subprocess.run(
            [need("ptxas"), f"-arch=sm_{max(sm, 90)}", file.name], capture_output=True, text=True, check=False
        ).stderr
    found = {int(line) - 5: text for line, text in reversed(re.findall(r"line (\d+); (?:error|fatal) *: (.*)", errors))}
    assert found.pop(len(lines), None), lines[max(found)]
    return found
