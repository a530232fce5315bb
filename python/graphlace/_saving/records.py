"""Each class that a file may hold, under the name and with the fields that the format fixes.

A field is an attribute's name without its outer underscores. If an attribute is renamed, give its
record a `split` and a `join` that keep the field.
"""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from importlib import import_module
from typing import Any

from . import checks, filters, models

Fields = dict[str, Any]


@dataclass(frozen=True)
class Record:
    home: str  # the class, within graphlace
    attributes: str = ""
    check: Callable[[Fields], object] | None = None  # of the stored fields, before any is used
    more: Callable[[Any], Fields] | None = None  # fields that are not attributes
    build: Callable[[Any, Fields], Any] | None = None  # from the class, if not by the attributes

    def split(self, value: Any) -> Fields:
        names = [
            name for name in self.attributes.split() if name[-1] != "?" or hasattr(value, name[:-1])
        ]
        fields = {name.strip("_?"): getattr(value, name.rstrip("?")) for name in names}
        if hasattr(value, "get_params"):
            fields["parameters"] = value.get_params(deep=False)
        return fields | (self.more(value) if self.more else {})

    def join(self, fields: Fields) -> Any:
        module, _, name = self.home.rpartition(".")
        kind = getattr(import_module(f"graphlace.{module}"), name)
        if self.check:
            self.check(fields)
        attributes = {
            name.rstrip("?"): fields[name.strip("_?")]
            for name in self.attributes.split()
            if name[-1] != "?" or name.strip("_?") in fields
        }
        if hasattr(kind, "get_params"):
            value = kind(**fields["parameters"])
        elif self.build:
            return self.build(kind, fields)
        elif is_dataclass(kind) or issubclass(kind, tuple):
            return kind(**attributes)
        else:
            value = kind.__new__(kind)
        vars(value).update(attributes)
        return self.build(value, fields) if self.build else value


def record_of(value: Any) -> str | None:
    kind = type(value)
    return _NAMES.get(f"{kind.__module__}.{kind.__name__}")


def _filter(home: str, attributes: str, **options: Any) -> Record:
    options.setdefault("build", filters.rebuild)
    return Record(f"filters.{home}", f"_variable {attributes}", **options)


_INPUTS = "n_features_in_ feature_names_in_?"  # a final ? marks an attribute that may be absent
_LASSO = f"_fit _fit_and_penalty location_ n_iter_ kkt_violation_ {_INPUTS}"
_RECOMMENDER: dict[str, Any] = {
    "attributes": "users_ items_ validation_rmse_ _scale _model",
    "more": models.folded_users,
    "build": models.recommender,
}

RECORDS = {
    "Graph": Record(
        "_graph.Graph",
        "_nodes _directed _order_inferred _lengths",
        checks.graph,
        lambda graph: {"adjacency": graph._csr},
        models.graph,
    ),
    # Filters
    "Variable": Record(
        "filters._graph_operators.Variable", "name self_loops transposed", checks.variable
    ),
    "Polynomial": _filter("_polynomials.Polynomial", "_coefficients"),
    "Chebyshev": _filter("_polynomials.Chebyshev", "_coefficients _interval"),
    "Bernstein": _filter("_polynomials.Bernstein", "_coefficients _interval"),
    "Jacobi": _filter("_polynomials.Jacobi", "_coefficients _interval _a _b"),
    "Rational": _filter("_rational.Rational", "_numerator _denominator _tol _method"),
    "Section": _filter("_rational.Section", "_numerator pole _tol _method"),
    "Sum": _filter("_algebra.Sum", "_parts"),
    "Product": _filter("_algebra.Product", "_parts"),
    "Fractions": _filter("_aaa._Fractions", "_parts"),
    "Reflection": _filter(
        "_algebra.Reflection", "_inner", build=lambda kind, fields: kind(**fields)
    ),
    "Response": _filter(
        "_response.ResponseFilter", "_tol _kind", more=filters.function_of, build=filters.response
    ),
    "Bank": Record("filters._algebra.Bank", "_filters", build=lambda kind, fields: kind(**fields)),
    "Chain": Record("filters._algebra.Chain", "_filters"),
    # HILL
    "HILL": Record(
        "hill._estimator.HILL",
        "_embedding _nodes _schemas _stream lam_ rho_ n_iter_ objective_ residual_",
        checks.hill,
        build=models.hill,
    ),
    "Growing": Record("hill._growing.Growing", "rows", build=lambda kind, fields: kind(**fields)),
    "Schema": Record("_attributes.Schema", "n_columns names levels"),
    "Stream": Record(
        "hill._stream.Stream",
        "penalty directed _encoding _weights _settings _history _hub_start",
        checks.stream,
    ),
    "Penalty": Record("hill._admm.Penalty", "lam rho min_distance"),
    "FixedCopy": Record("hill._admm.FixedCopy", "linked projections eigenvalues basis"),
    "Encoding": Record("hill._presets.Encoding", "attribute_views link_views penalty_weights"),
    "Settings": Record(
        "hill._presets.Settings",
        "n_components preset lam rho max_iter tol attribute_weights link_weight direction_weight "
        "dtype seed",
    ),
    "CosineView": Record("hill._attribute_views.CosineView", "_dtype _dense"),
    "BalancedView": Record(
        "hill._attribute_views.BalancedView",
        "_dtype _is_measured _has_counts _gains? _column_weights? _sizes _centres _spreads",
    ),
    "LinkView": Record(
        "hill._link_views.LinkView",
        "_kind _dtype _n_fitted _loop _gains _loop_entry _padding _column_weights _row_scales",
    ),
    "PenaltyWeights": Record("hill._link_views.PenaltyWeights", "_normalise _dtype _degrees"),
    # Reduction
    "GraphReducer": Record(
        "_reducer.GraphReducer",
        "embedding_ graph_ _points _firsts _positions _method _n_placing _n_features_out "
        f"_network {_INPUTS}",
        checks.reducer,
    ),
    "Points": Record("_points.space.Points", "rows metric unit", checks.points),
    "Encoder": Record(
        "nn._sage.Encoder",
        "walk centre scale power",
        more=models.weights("network"),
        build=models.encoder,
    ),
    # The graphical lasso
    "LassoFit": Record(
        "_glasso.solver.LassoFit",
        "precision alpha kkt_violation n_iter converged names log_determinant",
        checks.lasso,
    ),
    "GraphicalLasso": Record("_glasso.estimator.GraphicalLasso", _LASSO, build=models.lasso),
    "GraphicalLassoCV": Record(
        "_glasso.selection.GraphicalLassoCV", f"{_LASSO} alpha_ cv_results_", build=models.lasso
    ),
    # Recommenders and classifiers
    "PrecisionRecommender": Record("_recommender.linear.PrecisionRecommender", **_RECOMMENDER),
    "VNNRecommender": Record("nn._recommender.VNNRecommender", **_RECOMMENDER),
    "Ratings": Record("_recommender.model.Ratings", "pairs values shape", checks.ratings),
    "Biases": Record("_recommender.model.Biases", "mean sides"),
    "Kernel": Record(
        "_recommender.model.Kernel", "side positions precision covariance", checks.kernel
    ),
    "LinearModel": Record(
        "_recommender.linear.LinearModel", "data biases kernels ridges blends", checks.model
    ),
    "FourGraphModel": Record(
        "nn._four_graphs.FourGraphModel",
        "data biases kernels training_error",
        checks.model,
        models.weights("readout"),
        models.four_graphs,
    ),
    "UserGraphModel": Record(
        "nn._user_graph.UserGraphModel",
        "data biases positions matrix table training_error",
        checks.model,
    ),
    "NodeClassifier": Record(
        "nn._classifier.NodeClassifier",
        "classes_ nodes_ validation_accuracy_ n_iter_ loss_curve_ validation_curve_ "
        "_probabilities _layout",
        more=models.weights("network_"),
        build=models.classifier,
    ),
}
_NAMES = {f"graphlace.{record.home}": name for name, record in RECORDS.items()}
