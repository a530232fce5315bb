"""What graphs and models need beyond their stored attributes."""

from collections.abc import Callable
from typing import Any

from .._ids import unique_ids
from .checks import Fields, require


def graph(kind: Any, fields: Fields) -> Any:
    ids = unique_ids(fields["nodes"], "nodes")
    found = kind._of(fields["adjacency"], ids, bool(fields["directed"]), fields["lengths"])
    return found._with_inferred_order(bool(fields["order_inferred"]))


def hill(model: Any, fields: Fields) -> Any:
    model._index = None
    return model


def lasso(model: Any, fields: Fields) -> Any:
    model.sparse_precision_ = fields["fit"].precision
    return model


def folded_users(model: Any) -> Fields:
    return {"folded": {user: own for user, (own, _) in model._folded.items()}}


def recommender(model: Any, fields: Fields) -> Any:
    ids = [unique_ids(fields[name], name) for name in ("users", "items")]
    require(tuple(map(len, ids)) == fields["model"].data.shape, "the ids and the ratings")
    model._adopt(fields["model"], *ids, fields["scale"], fields["validation_rmse"])
    for user, own in fields["folded"].items():
        require(own.shape == (1, len(ids[1])), "a new user's ratings and the items")
        model._fold(user, own)
    return model


def weights(attribute: str) -> Callable[[Any], Fields]:
    return lambda value: {"weights": dict(getattr(value, attribute).state_dict())}


def encoder(kind: Any, fields: Fields) -> Any:
    from ..nn._sage import make_encoder

    shape = len(fields["centre"]), len(fields["weights"]["5.bias"])
    return kind(_network(lambda: make_encoder(*shape), fields), **fields)


def four_graphs(kind: Any, fields: Fields) -> Any:
    from ..nn._four_graphs import Readout

    return kind(readout=_network(Readout, fields), **fields)


def classifier(model: Any, fields: Fields) -> Any:
    from ..nn import make_network

    require(
        fields["probabilities"].shape == (len(model.nodes_), len(model.classes_)), "the classes"
    )
    model.network_ = _network(lambda: make_network(*fields["layout"]), fields)
    return model


def _network(make: Callable[[], Any], fields: Fields) -> Any:
    import torch

    with torch.random.fork_rng(devices=[]):
        network = make().float()
    network.load_state_dict({k: torch.from_numpy(v) for k, v in fields.pop("weights").items()})
    return network.eval()
