"""``fit_mixture`` as scikit-learn estimators."""

import math
from typing import ClassVar, Self

import numpy as np
from msgspec.structs import asdict
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from recover.fitting.fit import OBSERVATIONS, fit_mixture
from recover.fitting.inputs import StatedSupports, column_names, refuse_missing
from recover.fitting.result import FittedMixture, Kind
from recover.fitting.rows import RowFits, fit_rows
from verifiers.deadline import Progress
from verifiers.errors import InputError
from verifiers.matrix import MatrixLike

RandomState = int | np.random.Generator | np.random.RandomState | None


class _MixtureEstimator(BaseEstimator):
    _kind: ClassVar[Kind]
    result_: FittedMixture

    def __init__(
        self,
        n_components: int | None = None,
        sparsity: int | None = None,
        *,
        supports: StatedSupports = None,
        fit_intercept: bool = True,
        outliers: bool | None = None,
        effort: float = 1.0,
        time_limit: float | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.n_components = n_components
        self.sparsity = sparsity
        self.supports = supports
        self.fit_intercept = fit_intercept
        self.outliers = outliers
        self.effort = effort
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: ArrayLike, progress: Progress | None = None) -> Self:
        """Fit the mixture to the rows of ``X`` and their targets ``y``, and return the estimator.

        ``progress`` is called now and then with the steps done and the steps in all. A missing
        value raises ``InputError``, which names its column.
        """
        matrix, seed = self._checked(X, reset=True), self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        self.result_ = fit_mixture(
            matrix,
            self._answers(self._targets(y), reset=True),
            self.n_components,
            self.sparsity,
            kind=self._kind,
            supports=self.supports,
            intercept=self.fit_intercept,
            outliers=self.outliers,
            names=getattr(self, "feature_names_in_", None),
            effort=self.effort,
            seed=seed,
            time_limit=self.time_limit,
            progress=progress,
        )
        for name, value in asdict(self.result_).items():
            setattr(self, f"{name}_", value)
        self.n_components_ = self.result_.components
        return self

    def responsibilities(self, X: MatrixLike, y: ArrayLike) -> np.ndarray:
        """[row, component]: the probability that each of these rows belongs to each component."""
        return self._fits(X, y).responsibilities[: self.n_components_].T

    def log_likelihood(self, X: MatrixLike, y: ArrayLike) -> float:
        """The log likelihood of these rows. On held-out rows it is the score to compare fits by."""
        logs = self._fits(X, y).log_likelihoods
        return float(logs.sum() - len(logs) * math.log(self.result_.outlier_units[1]))

    def bic(self, X: MatrixLike, y: ArrayLike) -> float:
        """The Bayesian information criterion on these rows. Lower is better."""
        logs = self.log_likelihood(X, y)
        return self.result_.parameters * math.log(len(self._targets(y))) - 2 * logs

    def _predictors(self, X: MatrixLike) -> np.ndarray:
        check_is_fitted(self)
        return self._checked(X, reset=False) @ self.result_.coef.T + self.result_.intercept

    def _fits(self, X: MatrixLike, y: ArrayLike) -> RowFits:
        predictors, answers = self._predictors(X).T, self._answers(self._targets(y), reset=False)
        fit, (centre, scale) = self.result_, self.result_.outlier_units
        if len(answers) != predictors.shape[1]:
            raise InputError(f"X has {predictors.shape[1]} rows, but y has {len(answers)}")
        shares = np.append(fit.weights * (1 - fit.outliers), [fit.outliers] * (fit.outliers > 0))
        noise = fit.sigma / scale if self._kind == "regression" else np.ones(fit.components)
        answers, predictors = (answers - centre) / scale, (predictors - centre) / scale
        return fit_rows(OBSERVATIONS[self._kind], answers, predictors, np.log(shares), noise)

    def _checked(self, X: MatrixLike, reset: bool) -> np.ndarray:
        matrix = validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=float, ensure_all_finite=False
        )
        names = getattr(self, "feature_names_in_", None)
        refuse_missing(matrix, column_names(names, matrix.shape[1]))
        return matrix

    def _targets(self, y: ArrayLike) -> np.ndarray:
        if y is None:
            name = type(self).__name__
            raise InputError(f"{name} requires y to be passed, but the target y is None")
        targets = column_or_1d(y, warn=True)
        if targets.dtype.kind in "fO":
            from pandas import isna

            values = targets if targets.dtype.kind == "f" else np.where(isna(targets), np.nan, 0)
            refuse_missing(values[:, None], [str(getattr(y, "name", None) or "y")])
        return targets

    def _answers(self, targets: np.ndarray, reset: bool) -> np.ndarray:
        return targets.astype(float)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class MixtureRegressor(RegressorMixin, _MixtureEstimator):
    """A mixture of sparse linear regressions, each with its own weight and noise level.

    Parameters
    ----------
    n_components : int, optional
        Chosen from the data if left out, and checked against them if not.
    sparsity : int, optional
        The most columns in one component.
    supports : "all" or list of lists, optional
        Each component's columns, by position or name. With "all", none is left out.
    fit_intercept : bool
        Whether each component has an intercept.
    outliers : bool, optional
        Whether a share of the rows may belong to no component. By default, no.
    effort : float
        Multiplies the number of starts and of draws.
    time_limit : float, optional
        Seconds after which the search stops, and its best fit is kept as uncertain.
    random_state : int, Generator, RandomState or None

    Attributes
    ----------
    result_ : FittedMixture
        Each of its attributes is also here, with an underscore. The main ones follow.
    n_components_ : int
    coef_, coef_interval_, inclusion_probabilities_ : ndarray
        [component, column], the intervals with their two ends along a last axis.
    intercept_, weights_, sigma_ : ndarray
        One entry a component. Each has its ``_interval_`` too.
    supports_ : tuple of tuples of int
    responsibilities_ : ndarray
        [row, component]
    log_likelihood_ : float
    status_, note_ : Certainty, str
        "confident", or "uncertain" and the causes.

    Raises
    ------
    InputError
        From ``fit``, if a value is missing or a parameter is malformed.

    Examples
    --------
    >>> import numpy as np
    >>> import recover
    >>> random = np.random.default_rng(0)
    >>> X = random.standard_normal((200, 30))
    >>> y = np.where(random.random(200) < 0.7, 2 * X[:, 3], 5 - X[:, 3])
    >>> fit = recover.MixtureRegressor().fit(X, y + random.normal(0, 0.1, 200))
    >>> fit.supports_, fit.coef_[:, 3].round().tolist()
    (((3,), (3,)), [2.0, -1.0])
    """

    _kind = "regression"

    def predict(self, X: MatrixLike) -> np.ndarray:
        """The mean of the target for each row: the components' predictions, by their weights."""
        return self._predictors(X) @ self.result_.weights

    def predict_components(self, X: MatrixLike) -> np.ndarray:
        """[row, component]: each component's prediction."""
        return self._predictors(X)


class MixtureClassifier(ClassifierMixin, _MixtureEstimator):
    """A mixture of sparse logistic regressions for two classes.

    Parameters
    ----------
    n_components, sparsity, supports, fit_intercept, effort, time_limit, random_state
        As for ``MixtureRegressor``.
    outliers : bool, optional
        Whether a share of the labels may be coin tosses. By default, if the data favour that.

    Attributes
    ----------
    classes_ : ndarray
        The two labels. Coefficients are log odds of the second.
    result_ : FittedMixture
        Each of its attributes is also here with an underscore, as for ``MixtureRegressor``.

    Raises
    ------
    InputError
        From ``fit``, if a value is missing, a parameter is malformed or there are not two classes.

    Examples
    --------
    >>> import numpy as np
    >>> import recover
    >>> random = np.random.default_rng(0)
    >>> X = random.standard_normal((600, 8))
    >>> y = np.where(random.random(600) < 0.6, X[:, 0] > X[:, 1], X[:, 5] > 0)
    >>> recover.MixtureClassifier().fit(X, y).supports_
    ((0, 1), (5,))
    """

    _kind = "classification"

    def predict(self, X: MatrixLike) -> np.ndarray:
        """The likelier class of each row."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def predict_proba(self, X: MatrixLike) -> np.ndarray:
        """[row, class]: the probability of each class, over all components."""
        rates, outliers = self.predict_components(X), self.result_.outliers
        second = ((1 - outliers) * rates @ self.result_.weights + outliers / 2).clip(0, 1)
        return np.column_stack([1 - second, second])

    def predict_components(self, X: MatrixLike) -> np.ndarray:
        """[row, component]: the probability of the second class under each component."""
        return expit(self._predictors(X))

    def _answers(self, targets: np.ndarray, reset: bool) -> np.ndarray:
        if reset:
            check_classification_targets(targets)
            if (kind := type_of_target(targets, input_name="y")) != "binary":
                raise InputError(f"Only binary classification is supported. The target is {kind}.")
            self.classes_ = np.unique(targets)
            if len(self.classes_) < 2:
                raise InputError("y has only one class, and a classifier needs two")
        elif len(unknown := np.setdiff1d(targets, self.classes_)):
            raise InputError(f"y has the class {unknown[0]}, which the fit never saw")
        return np.where(targets == self.classes_[1], 1.0, -1.0)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
