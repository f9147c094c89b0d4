"""Products, and Einstein summation."""

CASES = """
xp.matmul(t, x, axes=[(2, 1), (0, 1), (0, 2)]), xp.matmul(x, v[:3], axes=[(1, 0), 0, (0,)])
xp.vecdot(x, t.mT, axes=[1, 1]), xp.vecdot(x, y, axis=0, keepdims=True)
raises xp.matmul(s, s, axes=[(0, 1), (0, 1)])
xp.dot(x, s), xp.dot(v, w), xp.dot(t, s[0]), xp.dot(x, t.mT), xp.dot(i, 2.5), x.dot(y.T)
xp.dot(x, s, out=y.copy()), xp.dot(b, b.T)
raises xp.dot(x, y)
raises xp.dot(i, i.T, out=s[:3, :3].copy())
xp.inner(x, t), xp.inner(2, z), xp.outer(x, k), xp.vdot(z, z * x)
raises xp.vdot(v, x)
xp.kron(x, i), xp.kron(k, t), xp.kron(2, v)
xp.matvec(t, s[0]), xp.matvec(s, z), xp.vecmat(z, s), xp.matvec(s, x, out=y)
xp.matvec(t, v[:2], axes=[(1, 0), 0, 0]), xp.vecmat(z, t, axes=[0, (1, 0), 0])
raises xp.matvec(v, v)
xp.cross(x[:, :3], y[:, 1:]), xp.cross(t, t[::-1] ** 2, axis=1)
xp.cross(i[:, :2], [1, 2, 3], axisc=0) => xp.cross(i[:, :3] * [1, 1, 0], [1, 2, 3], axisc=0)
xp.cross(x[:, :2], y[:, :2]) => xp.cross(x[:, :3], y[:, :3])[:, 2]
raises xp.cross(x, y)
xp.trace(x), xp.trace(t, 1, 1, 2), i.trace(-1, dtype="f4")

xp.einsum("ij,jk->ik", x, s), xp.einsum("ij,kj", x, i), xp.einsum("i,i", v, w)
xp.einsum("ii", s), xp.einsum("ii->i", s), xp.einsum("Ba", x), xp.einsum("bij->j", t)
xp.einsum("...j, kj -> k...", t, x), xp.einsum("i...,i...", x, y), xp.einsum(",ij", 2, z)
xp.einsum("bij,bkj->bik", t, t), xp.einsum("ij,ij->i", x, y), xp.einsum("i,j", v, k)
xp.einsum("ij,ij->j", x[:, :1], y), xp.einsum("...,...", t, s[0]), xp.einsum("ij,kl->il", x, s)
xp.einsum("ij,jk,lk,mm->li", x, s, y, s), xp.einsum("ij,jk,lk", x, s, y, optimize="optimal")
xp.einsum("ij,jk,kl", x, s, s, optimize=["einsum_path", (1, 2), (0, 1)])
xp.einsum("iii", s[:, :, None] * s), xp.einsum("ij->", i.astype("i1") * 60)
xp.einsum("ij,kj", b, b)
xp.einsum(x, [0, 1], s, [1, 2], [2, 0]), xp.einsum(t, [..., 30], s, [30, 2])
xp.einsum("ij,jk", x, s, out=y), xp.einsum("ij->i", i, dtype="f4", casting="unsafe")
xp.einsum("ij->ji", x).__setitem__(..., 7)
xp.einsum_path("ij,jk,kl", x, s, s[:, :1])
raises xp.einsum("ij,jk", x, y)
raises xp.einsum("ii", x)
raises xp.einsum("i", x)
raises xp.einsum("ij->k", x)
raises xp.einsum("ij->ii", x)
raises xp.einsum("...j->j", x)
raises xp.einsum("i.j", x)
raises xp.einsum("ij,j", x)
raises xp.einsum("ij->i", x, dtype="i8")
"""


def test_cases(case, compare):
    compare(case)
