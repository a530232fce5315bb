"""Graph filters: functions of a graph's matrix, and equally of its eigenvalues."""

from ._algebra import Bank
from ._catalogue import (
    appnp,
    arma,
    band_pass,
    bernnet,
    cayley,
    chebnet,
    dcnn,
    deepwalk,
    gcn,
    gin,
    gpr,
    heat,
    heat_wavelets,
    high_pass,
    jacobiconv,
    low_pass,
    node2vec,
    parwalk,
    ppr,
    rationalnet,
    sage,
    sgc,
    tikhonov,
    wave,
)
from ._filter import Filter, Report
from ._fit import fit
from ._fourier import Spectrum, spectrum
from ._graph_operators import graph_operator, magnetic_laplacian
from ._higher_order import HodgeParts, SimplicialComplex, hypergraph_laplacian
from ._operator import Operator
from ._polynomials import Bernstein, Chebyshev, Jacobi, Polynomial
from ._rational import Rational
from ._response import from_response
from ._tasks import (
    denoise,
    dirichlet_energy,
    interpolate,
    normalized_cut,
    pagerank,
    propagate_labels,
    ratio_cut,
)

__all__ = [
    "Bank",
    "Bernstein",
    "Chebyshev",
    "Filter",
    "HodgeParts",
    "Jacobi",
    "Operator",
    "Polynomial",
    "Rational",
    "Report",
    "SimplicialComplex",
    "Spectrum",
    "appnp",
    "arma",
    "band_pass",
    "bernnet",
    "cayley",
    "chebnet",
    "dcnn",
    "deepwalk",
    "denoise",
    "dirichlet_energy",
    "fit",
    "from_response",
    "gcn",
    "gin",
    "gpr",
    "graph_operator",
    "heat",
    "heat_wavelets",
    "high_pass",
    "hypergraph_laplacian",
    "interpolate",
    "jacobiconv",
    "low_pass",
    "magnetic_laplacian",
    "node2vec",
    "normalized_cut",
    "pagerank",
    "parwalk",
    "ppr",
    "propagate_labels",
    "ratio_cut",
    "rationalnet",
    "sage",
    "sgc",
    "spectrum",
    "tikhonov",
    "wave",
]
