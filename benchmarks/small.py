"""Times the small calls that loops make, and three expressions at every size, against NumPy."""

import ast
import re
import statistics
import time
import timeit
from typing import Any

import numpy
from peers import Library
from timing import report

#: `v` and `w` are vectors of 32, and `m` and `p` are 32 by 32. `k` has 32 indices, `b` is a mask,
#: `n` is a matrix of `int32`, `z` a complex one of 4 by 4, and `u` a vector of 3. `s` and `t` are
#: elements of `v`, `q` is one of `k`, and `i` and `j` are Python's integers.
CALLS = """
    v[i]; m[i, j]; n[i, j]; v[q]; float(v[i]); m[i, j] = s; m[i, j] = 1.5; m[i, j] += s; m[i][j]
    s * t; s / 9.0; 1.0 - s; -s; s ** 2; bool(s < t); q & 1; q >> 1; q + 1; 0.5 * q; abs(s)
    max(n[i, j], n[j, i] + 1); np.sqrt(s); np.exp(0.5); np.tanh(m[i, i]); int(q); v.item(i)
    v[1:-1]; v[::-1]; m[i]; m[i, :j]; m[:j, i]; m[1:-1, 1:-1]; v[:, None]; m.T; v[q:j]; m.shape
    v[k]; m[k]; m[:, k]; m[k, k]; v[b]; v[[1, 5, 2]]; w[k] = v; w[b] = 0.5; w[b] = v[b]; v.take(k)
    p[i] = v; p[:, j] = v; p[:, 0] = 0.5; w[1:] = w[:-1]; p[:] = m; w.fill(1.0)
    v + w; v * 2.0; 2.0 * v; s * v; v / w; -v; v ** 2; v > 0.5; b & b; k + 1; v + k; u * u
    m + p; m * v; m * v[:, None]; m.T + p; m.T * 2.0; m[:, i] * s; m[1:, 1:] - m[:-1, :-1]
    w += v; w *= 1.0; p += m; p[i, :j] += v[:j]; p[:, j] -= m[:, i] * s; z * z[0, 0]
    np.sqrt(v); np.exp(v); np.sin(v); np.abs(v); np.maximum(v, 0); np.add(v, v, out=w); np.exp(m)
    np.where(b, v, w); np.where(v > 0.5, v, 0); np.clip(v, 0.2, 0.8); np.add.outer(v, w)
    v.sum(); np.sum(v); m.sum(); m.sum(axis=0); m.sum(axis=1); m[:, i].sum(); v.max(); np.min(m)
    v.mean(); v.std(); v.argmax(); m.argmin(axis=1); b.any(); b.sum(); np.count_nonzero(b)
    np.linalg.norm(v); np.cumsum(v); np.diff(v); np.nonzero(b); np.sort(v); np.argsort(v)
    np.dot(v, w); v @ w; v.dot(w); m[i, :j] @ m[:j, j]; np.dot(np.flip(v), w); m @ v; v @ m; m @ p
    z @ z; np.outer(v, w); np.trace(m); np.cross(u, u)
    np.zeros(32); np.ones((32, 32)); np.empty(32); np.zeros_like(v); np.full(32, 2.0); np.eye(3)
    np.arange(32); np.linspace(0, 1, 32); np.array([s, t]); np.array([1.0, 2.0, 3.0]); np.asarray(v)
    v.copy(); m.copy(); m.T.copy(); v.astype(np.float32); k.astype(float); v.tolist(); len(v)
    v.reshape(4, 8); np.reshape(m, -1); m.ravel(); m.flatten(); np.transpose(m); np.flip(v)
    np.concatenate([v, w]); np.stack([v, w]); np.hstack((v, w)); np.roll(v, 1)
    np.copyto(w, v); np.atleast_2d(v); np.size(v); np.vdot(v, w); np.diag(v); np.deg2rad(s)
    np.append(v, s); np.repeat(v, 2); np.column_stack((v, w)); np.array([v, w]); np.convolve(v, u)
"""
#: The calls that are timed together. Their results are kept until the queue has been waited for.
BATCH = 200


def operands(library: Library) -> dict[str, Any]:
    random = numpy.random.default_rng(0)
    shapes = {"v": 32, "w": 32, "m": (32, 32), "p": (32, 32), "u": 3}
    arrays = {name: random.random(shape) for name, shape in shapes.items()}
    arrays |= {"k": random.permutation(32), "b": random.random(32) < 0.5}
    arrays |= {"n": random.integers(9, size=(32, 32), dtype="i4"), "z": random.random((4, 4)) * 1j}
    names = {name: library.upload(array) for name, array in arrays.items()}
    names |= {"s": names["v"][0], "t": names["v"][1], "q": names["k"].min() + 3, "i": 5, "j": 20}
    return names | {"np": library.np}


def race(source: str, names: dict[str, dict[str, Any]], count: int, wait: Any) -> dict[str, float]:
    """The median seconds of one call in each library. They take turns, so noise hits all alike."""
    is_expression = isinstance(ast.parse(source).body[0], ast.Expr)
    statement = f"keep({source})" if is_expression else source
    setup = "; ".join(f"{name} = names[{name!r}]" for name in next(iter(names.values())))
    kept: list[Any] = []
    timers = {
        library: timeit.Timer(
            statement, f"{setup}; keep = kept.append", globals={"kept": kept, "names": own}
        )
        for library, own in names.items()
    }
    times: dict[str, list[float]] = {library: [] for library in names}
    while len(times["anyq"]) < 9 or (sum(times["anyq"]) < 0.02 and len(times["anyq"]) < 61):
        for library, timer in timers.items():
            seconds, start = timer.timeit(count), time.perf_counter()
            if library == "anyq":
                wait()
            kept.clear()
            times[library].append(seconds + time.perf_counter() - start)
    return {library: statistics.median(own) / count for library, own in times.items()}


def check(source: str, libraries: dict[str, Library]) -> None:
    """Fails unless the call gives, and leaves in its operands, what it does under the peer."""
    found = []
    for library in libraries.values():
        names = operands(library)
        is_expression = isinstance(ast.parse(source).body[0], ast.Expr)
        exec(f"result = {source}" if is_expression else f"{source}; result = 0", names)
        values = [0 if names[it] is None else names[it] for it in ("result", "w", "m", "p")]
        found.append([numpy.asarray(it[0] if type(it) is tuple else it) for it in values])
    for theirs, ours in zip(*found, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), source
        if "empty" not in source:
            numpy.testing.assert_allclose(ours, theirs, 1e-12, 1e-14, err_msg=source)


def summarise(times: dict[str, dict[str, float]]) -> None:
    ratios = {what: own["anyq"] / own["numpy"] for what, own in times.items()}
    worst = ", ".join(
        f"{what} {ratios[what]:.2f}" for what in sorted(ratios, key=ratios.get)[:-6:-1]
    )
    mean = statistics.geometric_mean(ratios.values())
    print(f"anyq's time over NumPy's: geometric mean {mean:.2f} of {len(ratios)}; worst {worst}")


def calls(libraries: dict[str, Library], wait: Any) -> dict[str, Any]:
    times: dict[str, Any] = {}
    for source in re.split(r"\s*[;\n]\s*", CALLS.strip()):
        check(source, libraries)
        names = {name: operands(library) for name, library in libraries.items()}
        times |= report(source, race(source, names, BATCH, wait))
    summarise(times)
    return times


def sweep(libraries: dict[str, Library], wait: Any) -> dict[str, Any]:
    times: dict[str, Any] = {}
    for source in ("a * b + c", "a.sum()", "m[1, 1:]"):
        for power in range(25):
            data = numpy.random.default_rng(0).random((3, 1 << power))
            names = {
                name: dict(zip("abcm", map(library.upload, [*data, data]), strict=True))
                for name, library in libraries.items()
            }
            count = BATCH if source.startswith("m") else max(1, min(BATCH, (1 << 16) >> power))
            times |= report(f"{source} at 2^{power}", race(source, names, count, wait))
    summarise(times)
    return times
