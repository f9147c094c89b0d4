"""Makes a program smaller for as long as it fails in the same way.

A change may make it invalid. NumPy then refuses it, which is another kind of failure.
"""

import ast
import contextlib
import copy
import re
import warnings

import numpy

from . import runner

CALLS = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript)
NOT_VARIABLES = set(runner.FOR_ANYQ) | {"abs", "float", "range", "enumerate", "memoryview", "i"}


def report(source, attempts=4000):
    """A short program that runs by itself, with what is wrong with it as a comment."""
    failure = runner.check(source)
    if failure is None:
        return f"{runner.PRELUDE}\n{source}\n# It did not fail when it was run again."
    if failure.kind != runner.INVALID:
        source, failure = shrink(source, failure, attempts)
    return f"{runner.PRELUDE}\n{source}\n# {failure}"


def shrink(source, failure, attempts):
    source, before, tried = ast.unparse(ast.parse(source)), None, set()
    while source != before:
        before = source
        for changes in fewer_statements, inputs_for_parts, operands_for_parts, inlined, smaller:
            # After a success the pass goes on from the same position, in the new program.
            at, options = 0, changes(source)
            while at < len(options) and len(tried) < attempts:
                with warnings.catch_warnings(action="ignore"):
                    candidate, found = options[at](), None
                    if candidate and cost(candidate) < cost(source) and candidate not in tried:
                        tried.add(candidate)
                        found = runner.check(candidate)
                if found and found.kind == failure.kind:
                    source, failure, options = candidate, found, changes(candidate)
                else:
                    at += 1
    return source, failure


def cost(source):
    """Operations, then statements, then the numbers. An input counts as a plain name."""
    nodes = list(ast.walk(ast.parse(re.sub(r"data\(\d+, \([\d, ]*\), '\w+'\)", "x", source))))
    operations = sum(isinstance(node, (*CALLS, ast.For, ast.Attribute)) for node in nodes)
    statements = sum(isinstance(node, ast.stmt) for node in nodes)
    return operations, statements, sum(map(int, re.findall(r"\b\d+\b", source)))


def replaced(source, node, text):
    """The source with other text in a node's place, or None if that is not Python."""
    lines = source.split("\n")
    start, end = lines[node.lineno - 1], lines[node.end_lineno - 1]
    line = start[: node.col_offset] + text + end[node.end_col_offset :]
    lines[node.lineno - 1 : node.end_lineno] = [line]
    with contextlib.suppress(SyntaxError):
        return ast.unparse(ast.parse("\n".join(lines)))
    return None


def options_of(source, pairs):
    return [lambda node=node, text=text: replaced(source, node, text) for node, text in pairs]


def fewer_statements(source):
    """Without a statement, with one turn of a loop, or only looking at what a statement writes."""
    nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    pairs = [(node, "") for node in reversed(nodes)]
    for node in nodes:
        if isinstance(node, ast.For):
            body = ast.unparse(ast.Module(node.body, []))
            pairs += [(node, re.sub(r"\bi\b", turn, body)) for turn in "012"]
        elif isinstance(node, ast.Assign | ast.AugAssign):
            pairs.append((node, f"look({ast.unparse(node.value)})"))
    return options_of(source, pairs)


def is_part(node):
    """Whether the node may be an array or a scalar that is read."""
    if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        return False
    if isinstance(node, ast.Name):
        return node.id not in NOT_VARIABLES
    return isinstance(node, CALLS) or (isinstance(node, ast.Attribute) and node.attr == "T")


def parts(tree):
    return [node for node in ast.walk(tree) if is_part(node)]


def inputs_for_parts(source):
    """With an input of the same shape and type in the place of a part."""
    tree, found = ast.parse(source), {}
    nodes = parts(tree)
    numbers = {(type(it), *position(it)): at for at, it in enumerate(nodes)}

    class Noting(ast.NodeTransformer):
        def visit(self, node):
            at = numbers.get((type(node), *position(node)))
            node = self.generic_visit(node)
            if at is None:
                return node
            return ast.Call(ast.Name("note", ast.Load()), [ast.Constant(at), node], [])

    def note(at, value):
        if isinstance(value, numpy.ndarray | numpy.generic):
            found[at] = f"data({at}, {value.shape}, '{value.dtype.str[1:]}')"
        return value

    noting = ast.unparse(Noting().visit(copy.deepcopy(tree)))
    with numpy.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        runner.attempt("NumPy", runner.for_numpy(noting), runner.FOR_NUMPY | {"note": note})
    return options_of(source, [(nodes[at], found[at]) for at in sorted(found)])


def position(node):
    return [getattr(node, it, None) for it in ("lineno", "col_offset", "end_col_offset")]


def operands_for_parts(source):
    """With one of its own nearest parts in the place of a part."""
    pairs = [
        (node, f"({ast.unparse(inner)})")
        for node in parts(ast.parse(source))
        for inner in parts(node)[1:7]
    ]
    return options_of(source, pairs)


def inlined(source):
    """With a name's value in the place of its one use."""
    options = []
    for line in source.split("\n"):
        name, _, value = line.strip().partition(" = ")
        rest = re.sub(rf"(?m)^ *(del {re.escape(name)}|{re.escape(line)})$", "", source)
        if name.isidentifier() and len(uses := re.split(rf"\b{name}\b", rest)) == 2:
            text = f"({value})".join(uses)
            with contextlib.suppress(SyntaxError):
                compile(text, "<program>", "exec")
                options.append(lambda text=text: ast.unparse(ast.parse(text)))
    return options


def smaller(source):
    """With a number made smaller wherever it is, since extents must stay equal."""
    numbers = sorted({int(it) for it in re.findall(r"(?<![\w.-])\d+(?![\w.])", source)})
    return [
        lambda old=old, new=new: re.sub(rf"(?<![\w.-]){old}(?![\w.])", str(new), source)
        for old in reversed(numbers)
        for new in (1, 2, old // 2, 2 ** (old.bit_length() - 1) + 1)
        if 0 < new < old
    ]
