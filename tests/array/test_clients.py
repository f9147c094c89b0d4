"""pandas, xarray and Matplotlib give for our arrays what they give for NumPy's."""

import warnings

import numpy
import pandas
import pytest
import scipy.stats
import xarray
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ..sessions import Checker

pytestmark = pytest.mark.needs("cpu")


def inputs(module, precision):
    real = precision.spell("f8")
    return {
        **{"np": module, "pandas": pandas, "xarray": xarray, "scipy": scipy, "Image": Image},
        "x": module.array([3.0, 1, 2, 5], real),
        "t": module.arange(4, dtype=real),
        "i": module.array([3, 1, 2, 1]),
        "m": module.arange(16, dtype=real).reshape(4, 4) ** 2,
        "df": pandas.DataFrame({"a": [1, 2, None, 4], "b": [1, 1, 2, 2]}),
        "da": xarray.DataArray([4.0, 5, 6, 7], coords={"k": [1, 2, 3, 5]}),
    }


TABLES = """
pandas.Series(x, index=i), pandas.DataFrame({"x": x, "big": x > 2}), pandas.DataFrame(m)
df[x > 2], df.loc[x > 2], df.iloc[x > 2], df.a[x > 2], df.iloc[i], df.loc[i, "a"]
df.loc.__setitem__((x > 2, "a"), x[:2]), df.assign(c=x, d=np.where(df.b > 1, 1, 0), e=x.mean())
pandas.Series(x).iloc.__setitem__(0, 9), x
df.a + x, x * df.a, x[0] * df.a, df.a > x, df @ x[:2], df.b.isin(i), df.a.where(x > 2)
pandas.cut(x, np.linspace(0, 6, 3)), pandas.unique(i), pandas.crosstab(i, x > 2)
df.groupby("b").a.agg(np.mean), df.a.apply(np.sqrt), df.b.rolling(2).apply(np.median)
np.select([df.a > 2], ["high"], "low"), np.polyfit(df.b, x, 1).round(9), np.log1p(df)
df.sample(2, random_state=np.random.RandomState(0))
scipy.stats.norm.rvs(size=2, random_state=np.random.RandomState(0))
scipy.stats.uniform.rvs(size=2, random_state=np.random.default_rng(0))
xarray.DataArray(m, dims=("a", "b"), coords={"a": t}).mean("b").sel(a=1.0).item()
(da + x).values, (x * da).values, da[i].values, da.sel(k=i).values, da.where(x > 2).values
xarray.DataArray(x, coords={"k": i}).groupby("k").mean().to_series()
xarray.DataArray(x, coords={"k": t}).rolling(k=2).mean().values, np.sqrt(da).to_series()
Image.fromarray(m.astype("u1").T).tobytes(), np.array(Image.new("L", (2, 1)))
"""
PLOTS = """
ax.plot(t, x), ax.plot(m), ax.scatter(x, t, c=x, s=x * 9), ax.axhline(x.mean()), ax.set_xticks(i)
ax.imshow(m, vmin=m.min()), ax.contour(t, t, m, levels=np.linspace(0, 200, 5)), ax.quiver(m, m)
ax.hist(m), ax.boxplot(m), ax.bar(t, x, yerr=x / 8), ax.fill_between(t, x, where=x > 1)
ax.pcolormesh(*np.meshgrid(t, t), m), ax.text(x[1], t[1], f"{x[0]:.1f}")
"""


@pytest.mark.parametrize("source", TABLES.strip().splitlines())
def test_a_library_gives_the_same(np, many_kernels, precision, source):
    with warnings.catch_warnings(action="ignore"):
        found, expected = (repr(eval(source, inputs(it, precision))) for it in (np, numpy))
    if precision.device.has_aspect_fp64:
        assert found == expected
    else:
        assert Checker().check_output(expected, found, 0), f"{found}\nis not\n{expected}"


@pytest.mark.parametrize("source", PLOTS.strip().splitlines())
def test_a_plot_has_the_same_pixels(np, many_kernels, precision, source):
    def pixels(module):
        canvas = FigureCanvasAgg(Figure((2, 2)))
        eval(source, inputs(module, precision) | {"ax": canvas.figure.subplots()})
        canvas.draw()
        return numpy.array(canvas.buffer_rgba())

    numpy.testing.assert_array_equal(pixels(np), pixels(numpy))
