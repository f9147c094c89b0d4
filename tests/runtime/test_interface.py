"""The stub, the docstrings and the manual agree with the package."""

import ast
import doctest
import inspect
import re
from pathlib import Path

import pytest

import anyq
from anyq import _anyq

MODULES = [anyq, anyq.enum_types, anyq.memory, anyq.program, anyq.utils]
PUBLIC = {f"{m.__name__}.{name}": getattr(m, name) for m in MODULES for name in m.__all__}


def public(names):
    return {name for name in names if not name.startswith("_")}


def compare(stub, actual):
    """Checks a module or a class of the stub against the real one."""
    declared = {
        getattr(node, "name", None) or ast.unparse(node.target): node
        for node in stub.body
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.AnnAssign)
    }
    assert public(declared) == public(vars(actual)), actual
    for name, node in declared.items():
        if isinstance(node, ast.ClassDef):
            compare(node, getattr(actual, name))
        elif isinstance(node, ast.FunctionDef) and (name == "__new__" or public([name])):
            function = actual if name == "__new__" else getattr(actual, name)
            stated = [
                argument.arg for argument in ast.walk(node.args) if isinstance(argument, ast.arg)
            ]
            assert set(stated) - {"self", "cls"} == inspect.signature(
                function
            ).parameters.keys() - {"self"}, name


def test_the_stub_has_the_extensions_names_and_parameters():
    compare(ast.parse(Path(anyq.__file__).with_name("_anyq.pyi").read_text()), _anyq)


def test_every_public_name_has_a_docstring():
    members = {
        f"{name}.{member}": getattr(value, member)
        for name, value in PUBLIC.items()
        if isinstance(value, type)
        for member in public(vars(value))
    }
    assert [name for name, value in (PUBLIC | members).items() if not value.__doc__] == []


@pytest.mark.parametrize("name", ["anyq", *(n for n, v in PUBLIC.items() if ">>>" in v.__doc__)])
def test_examples_in_docstrings(name):
    if name == "anyq.program" and not anyq.SyclDevice().has_aspect_online_compiler:
        pytest.skip("the default device lacks the aspect online_compiler")
    value = PUBLIC.get(name, anyq)
    names = vars(inspect.getmodule(value)).copy()
    example = doctest.DocTestParser().get_doctest(value.__doc__, names, name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert failed == 0 < attempted


EXAMPLES = {
    page.name: "".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    for page in (Path(__file__).parents[2] / "docs").glob("*.md")
}


@pytest.mark.parametrize("page", sorted({"devices.md", *filter(EXAMPLES.get, EXAMPLES)}))
def test_examples_in_the_manual(page):
    if "anyq.program" in EXAMPLES[page] and not anyq.SyclDevice().has_aspect_online_compiler:
        pytest.skip("the default device lacks the aspect online_compiler")
    exec(EXAMPLES[page], {})
