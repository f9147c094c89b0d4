"""scikit-learn under `array_api_dispatch` gives on our arrays what it gives on NumPy's."""

import pickle

import numpy
import pytest

import anyq.numpy as xp

sklearn = pytest.importorskip("sklearn")

from sklearn import datasets, metrics, model_selection, preprocessing  # noqa: E402
from sklearn.base import clone  # noqa: E402
from sklearn.decomposition import PCA  # noqa: E402
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA  # noqa: E402
from sklearn.linear_model import Ridge  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402

pytestmark = pytest.mark.usefixtures("many_kernels")

WINE = datasets.load_wine(return_X_y=True)
DIABETES = datasets.load_diabetes(return_X_y=True)


@pytest.fixture
def agree(queue, precision):
    """`agree(run, data)` compares `run(*data)`, a list of results, on the device and on NumPy.

    The device is not made current: every array must follow the data there.
    """

    def check(run, data, rtol=1e-7):
        data, rtol = precision.of(data), precision.pick(rtol, max(rtol, 1e-4))
        expected = precision.of(run(*data))
        with sklearn.config_context(array_api_dispatch=True):
            found = run(*(xp.asarray(x, device=queue) for x in data))
        for ours, numpys in zip(found, expected, strict=True):
            if isinstance(numpys, numpy.ndarray):
                assert (type(ours), ours.sycl_queue) == (xp.ndarray, queue)
                assert (ours.dtype, ours.shape) == (numpys.dtype, numpys.shape)
            numpy.testing.assert_allclose(xp.asnumpy(ours), numpys, rtol, rtol * numpy.max(numpys))

    return check


@pytest.mark.parametrize(
    "model",
    [
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.MaxAbsScaler(),
        preprocessing.Normalizer(),
        PCA(3, svd_solver="full"),
        PCA(3, svd_solver="covariance_eigh", whiten=True),
        PCA(3, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0),
    ],
    ids=repr,
)
@pytest.mark.parametrize(("dtype", "rtol"), [("f8", 1e-7), ("f4", 5e-3)])
def test_transformers(agree, model, dtype, rtol):
    def run(x):
        fitted = clone(model).fit(x[::2])
        y = fitted.transform(x[1::2])
        return [y, fitted.inverse_transform(y)] if hasattr(model, "inverse_transform") else [y]

    agree(run, [WINE[0].astype(dtype)], rtol)


def test_linear_discriminant_analysis(agree):
    def run(x, y):
        model = LDA().fit(x, y)
        # The sign of each component is the factorisation's choice.
        components = abs(model.transform(x))
        return model.coef_, model.predict(x), model.predict_proba(x), components, model.score(x, y)

    agree(run, WINE)


def test_ridge_regression(agree):
    def run(x, y):
        train, test, known, wanted = model_selection.train_test_split(x, y, random_state=0)
        model = Ridge(0.1, solver="svd").fit(train, known)
        guess = model.predict(test)
        errors = metrics.r2_score(wanted, guess), metrics.mean_absolute_error(wanted, guess)
        return model.coef_, model.intercept_, guess, *errors

    agree(run, DIABETES)


@pytest.mark.parametrize(
    ("last", "data"), [(LDA(), WINE), (Ridge(solver="svd"), DIABETES)], ids=["LDA", "Ridge"]
)
def test_cross_validation(agree, last, data):
    model = make_pipeline(preprocessing.StandardScaler(), PCA(5, svd_solver="full"), last)

    def run(x, y):
        scores = model_selection.cross_val_score(model, x, y, cv=3, error_score="raise")
        return *scores, model_selection.cross_val_predict(model, x, y, cv=3)

    agree(run, data)


def test_a_search_picks_the_same_model(agree):
    def run(x, y):
        grid = {"alpha": [1e-4, 0.1, 10]}
        search = model_selection.GridSearchCV(Ridge(solver="svd"), grid, cv=3, error_score="raise")
        return search.fit(x, y).best_params_["alpha"], search.best_score_, search.predict(x)

    agree(run, DIABETES)


def test_a_fitted_model_pickles(agree):
    def run(x, y):
        model = make_pipeline(preprocessing.MinMaxScaler(), PCA(5, svd_solver="full"), LDA())
        restored = pickle.loads(pickle.dumps(model.fit(x, y)))
        return restored[1].components_, restored.predict_proba(x)

    agree(run, WINE)
