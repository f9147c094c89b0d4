"""Random kernels whose results OpenCL C defines exactly.

They have branches and loops on which neighbouring work-items agree or not, barriers in loops,
private and local arrays, calls, vectors and indices that wrap. `random(in, out, seed)` runs on
`SIZE` work-items in groups of `GROUP`. It reads `SIZE` words of `in`, and writes `RESULTS` rows of
`out`.
"""

import random
import re

SIZE, GROUP = 88, 22
INTEGERS = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"]
REALS = ["float", "double"]
VECTORS = ["uint4", "float2", "short3"]
TYPES = INTEGERS + REALS + VECTORS
RESULTS = len(TYPES)

DOUBLES = """#pragma OPENCL EXTENSION cl_khr_fp64 : enable
ulong bits(double x) { return isnan(x) ? 1 : as_ulong(x + 0.0); }
"""
SINGLES = "ulong bits(float x) { return isnan(x) ? 1 : (ulong)as_uint(x + 0.0f) << 32; }\n"
HEAD = f"""#pragma OPENCL FP_CONTRACT OFF
typedef struct {{ uchar tag; long count; float weight; }} Entry;
Entry bumped(Entry entry, uint *by) {{
    if (entry.tag & 1) return entry;
    entry.count ^= (*by)++;
    return entry;
}}
kernel void random(global const uint *in, global ulong *out, uint seed) {{
    local uint shared[{GROUP}];
    uint own[5] = {{1, 2, 3}};
    Entry entry = {{.weight = 1}};
    int id = get_global_id(0), lid = get_local_id(0);
"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.counters = []
        self.labels = 0

    def leaf(self, ctype):
        if ctype in VECTORS:
            return f"v_{ctype}"
        choices = [
            f"v_{self.pick(INTEGERS)}",
            f"v_{ctype}",
            str(self.pick([0, 1, 2, 7, 127, 255, 65535, 2**31 - 1, 2**32 - 3])) + "u",
            self.pick(["id", "lid", "seed", "get_global_id(0)", "get_group_id(0)", "lid / 8"]),
            self.pick(
                ["in[id]", f"in[{SIZE - 1} - id]", "in[(uint)(id - 2) % 64u]", "entry.count"]
            ),
            self.pick(["((global const uchar *)in)[id + 3]", "((global const short *)in)[id]"]),
            self.pick(["(ulong)(id + 0xfffffffdu) * 3", "(long)(int)(id + 0x7ffffffdu) + 1"]),
            self.pick(["max(id - 2, 0)", "min(get_global_id(0), 50ul)", "lid < 5 ? id + 9 : id"]),
            self.pick(["v_uint4.z", "v_short3.y", "own[1]", "own[v_uchar % 5]", *self.counters]),
        ]
        return f"(({ctype})({self.pick(choices)}))"

    def condition(self, depth):
        ctype = self.pick(INTEGERS + REALS)
        a, b = self.value(ctype, depth - 1), self.value(ctype, depth - 1)
        test = f"{a} {self.pick(['<', '<=', '==', '!=', '>', '>='])} {b}"
        test = self.pick([test, test, f"lid < {self.random.randrange(GROUP)}", "seed & 1"])
        if depth > 0 and self.random.random() < 0.3:
            return f"({test} {self.pick(['&&', '||'])} !{self.condition(depth - 1)})"
        return f"({test})"

    def value(self, ctype, depth):
        if depth <= 0 or self.random.random() < 0.15:
            return self.leaf(ctype)
        if self.random.random() < 0.15:
            yes, no = self.value(ctype, depth - 1), self.value(ctype, depth - 1)
            return f"(({ctype})({self.condition(depth - 1)} ? {yes} : {no}))"
        write = self.pick(self.forms(ctype))
        operands = {name: self.value(name, depth - 1) for name in TYPES if f"{{{name}}}" in write}
        operands |= {name: self.value(ctype, depth - 1) for name in "abc" if f"{{{name}}}" in write}
        return f"(({ctype})({write.format(**operands)}))"

    def forms(self, ctype):
        """Expressions of operands `a`, `b` and `c` of `ctype`, and of others named by type."""
        if ctype == "uint4":
            return ["{a} + {b}.wzxy", "{a} << {b}", "rotate({a}, {b})", "{a} > {b} ? {c} : ~{a}",
                    "{uint}, {float2}.x > 2, {b}.hi", "as_uint4((ulong2)({ulong}, 5))"]  # fmt: skip
        if ctype == "float2":
            return ["{a} * {float}", "{a} - {b}.yx", "convert_float2({uint4}.odd >> 8)"]
        if ctype == "short3":
            return ["add_sat({a}, {b})", "{a} < {b}", "{a} >> {uchar}", "{short}, {b}.zx"]
        if ctype in REALS:
            return ["{a} + {b}", "{a} - {b}", "{a} * {b}", "-{a}", "fabs({a})", "rint({a})",
                    "floor({a} * 0.375f)", "fma({a}, {b}, {c})", "fmin({a}, {b})", "{int}",
                    "{uint}", "{long}", "{float}", "{double}", "{float2}.y",
                    "entry.weight"]  # fmt: skip
        wide = "ulong" if "long" in ctype else "uint"
        return [
            *(f"({wide}){{a}} {operator} ({wide}){{b}}" for operator in ["+", "-", "*", "<<"]),
            *(f"{{a}} {operator} {{b}}" for operator in ["&", "|", "^", ">>"]),
            *(f"{{a}} {operator} (({{b}} & 63) + 1)" for operator in "/%"),
            *(f"{name}({{a}}, {{b}})" for name in ["min", "max", "hadd", "mul_hi", "sub_sat"]),
            *(f"{name}({{a}})" for name in ["~", "!", "clz", "popcount"]),
            *(f"{{{other}}}" for other in ["char", "ushort", "int", "ulong"]),
            f"({wide}){{a}} * 3 + 1",
            f"convert_{ctype}_sat({{long}})",
            f"convert_{ctype}_sat_rte(fmax(fmin({{float}}, 3e4f), -3e4f))",
            "bits({double}) >> 29",
        ]

    def block(self, depth, converged):
        count = self.random.randint(1, 3)
        return "{\n" + "".join(self.statement(depth, converged) + "\n" for _ in range(count)) + "}"

    def loop(self, depth, converged, bound, jump=""):
        name = f"k{len(self.counters)}"
        self.counters.append(name)
        body = self.block(depth, converged)
        self.counters.pop()
        test = f"{name} < {bound}"
        test, jump = self.pick([(test, jump), ("", f"if (!({test})) break; {jump}")])
        return f"for (int {name} = 0; {test}; {name}++) {{ {jump} {body} }}"

    def statement(self, depth, converged):
        """`converged` says that the whole group comes here, so that there may be a barrier."""
        ctype, inner = self.pick(TYPES), depth - 1
        kinds = ["assign"] * 4 + ["memory"] + ["exchange"] * converged
        kinds += ["if", "else", "loop", "uneven", "switch", "goto", "check"] * (depth > 0)
        match self.pick(kinds):
            case "assign":
                return f"v_{ctype} = {self.value(ctype, 3)};"
            case "memory":
                return self.pick([
                    f"own[{self.value('uint', 1)} % 5] += {self.value('uint', 2)};",
                    f"v_uint4.yw ^= {self.value('uint4', 2)}.lo;",
                    f"entry.tag = {self.value('uchar', 1)}, entry = bumped(entry, &v_uint);",
                    f"out[id] = {self.value('ulong', 1)}, v_ulong += out[id];",
                ])  # fmt: skip
            case "exchange":
                wait = "barrier(CLK_LOCAL_MEM_FENCE);"
                index = self.pick(["lid", f"{GROUP - 1} - lid", f"v_uint % {GROUP}", "3"])
                value = self.value("uint", 2)
                return f"shared[lid] = {value}; {wait} v_uint += shared[{index}]; {wait}"
            case "if":
                return f"if {self.condition(2)} {self.block(inner, False)}"
            case "else":
                yes, no = self.block(inner, False), self.block(inner, False)
                return f"if {self.condition(2)} {yes} else {no}"
            case "loop":
                return self.loop(inner, converged, self.pick(["2", "seed % 4"]))
            case "uneven":
                jump = f"if {self.condition(1)} {self.pick(['break', 'continue'])};"
                return self.loop(inner, False, f"(in[id / {self.pick([1, 8])}] & 3)", jump)
            case "switch":
                first, second = self.block(inner, False), self.block(0, False)
                cases = f"case 3: {first} case 0: {second} break; default: v_int ^= 5;"
                return f"switch ({self.value('uint', 1)} % 4) {{ {cases} }}"
            case "check":
                sides = [
                    f"if {self.condition(0)} break; v_{it} = {self.value(it, 1)};"
                    for it in (ctype, self.pick(TYPES))
                ]
                choice = f"if {self.condition(0)} {{ {sides[0]} }} else {{ {sides[1]} }}"
                return f"do {{ {choice} {self.block(inner, False)} }} while (0);"
            case _:
                self.labels += 1
                label = f"skip{self.labels}"
                return f"if {self.condition(1)} goto {label}; {self.block(inner, False)} {label}:;"

    def kernel(self, doubles=True):
        """The source. Without `doubles`, what would be a `double` is another `float`."""
        starts = ["seed", "id", "in[id]", "3"]
        lines = [f"{ctype} v_{ctype} = ({ctype})({self.pick(starts)});" for ctype in TYPES]
        lines += [self.statement(3, True) for _ in range(8)]
        results = {
            **{ctype: f"v_{ctype}" for ctype in INTEGERS},
            **{ctype: f"bits(v_{ctype})" for ctype in REALS},
            "uint4": "as_ulong(v_uint4.lo) ^ 3 * as_ulong(v_uint4.hi)",
            "float2": "bits(v_float2.x) ^ 3 * bits(v_float2.y)",
            "short3": "as_ulong((short4)(v_short3, own[2] + entry.count % 9))",
        }
        lines += [f"out[{row * SIZE} + id] = {results[it]};" for row, it in enumerate(TYPES)]
        source = HEAD + "\n".join(lines) + "\n}\n"
        return DOUBLES + source if doubles else SINGLES + re.sub(r"\bdouble\b", "float", source)
