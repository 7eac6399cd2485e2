from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict, final

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from typing_extensions import Self, Unpack

__all__ = [
    "Claim",
    "Converted",
    "Enclosure",
    "Error",
    "Findings",
    "Fitted",
    "InputError",
    "Inspection",
    "Model",
    "Report",
    "UndecidedError",
    "Value",
    "Walker",
    "__version__",
    "_main",
    "assert_audit",
    "assert_claims",
    "audit",
    "check",
    "convert",
    "evaluate",
    "fit",
    "inspect",
    "load_ipython_extension",
    "log_cosh",
    "sample",
    "verify",
]

__version__: str

_Path: TypeAlias = str | PathLike[str]
# An object of NetKet, quimb, TeNPy, SciPy or SymPy, none of which need be installed.
_Foreign: TypeAlias = object
_Settings: TypeAlias = Mapping[str, ArrayLike | Fraction | Value | Sequence[Any] | _Foreign]
_Weights: TypeAlias = _Path | Mapping[str, Any] | Sequence[ArrayLike] | _Foreign
_Program: TypeAlias = Callable[..., Any] | ArrayLike | _Foreign
_Text: TypeAlias = _Path | Sequence[str]
_Of: TypeAlias = Literal[
    "log-derivatives",
    "local-energy",
    "ratios",
    "log-ratios",
    "energy",
    "variance",
    "energy-gradient",
    "geometric-tensor",
    "samples",
]
_Quantity: TypeAlias = Literal["log", "amplitude", "free-energy"]
_Layout: TypeAlias = Literal["visible-hidden", "hidden-visible"]

class _Limits(TypedDict, total=False):
    jobs: int | None
    timeout: float
    memory: int | str | None

class _Selection(_Limits, total=False):
    text: str | None
    only: str | Sequence[str] | None
    set: _Settings | None
    allow: _Path | Sequence[_Path] | None

class _CheckOptions(_Selection, total=False):
    strict: bool
    certify: _Path | None
    certificates: _Path | None

class _Conventions(TypedDict, total=False):
    quantity: _Quantity | None
    hidden_sum: bool | None
    layout: _Layout | None
    spins: Iterable[float | Fraction] | None
    group: _Path | ArrayLike | None
    axes: str | None
    sites: int | None
    sector: float | Fraction | None

class _AuditOptions(_Limits, _Conventions, total=False):
    of: _Of | None
    hamiltonian: str | None
    function: str | None
    file: _Path | None
    text: str | None
    set: _Settings | None
    allow: _Path | Sequence[_Path] | None
    inputs: ArrayLike | None
    up_to_constant: bool
    modulo_2pi: bool
    rtol: float | None
    atol: float | None
    length: int | None
    real: bool
    dtype: DTypeLike | None
    input_dtype: DTypeLike | None

class Error(Exception): ...
class InputError(Error): ...
class UndecidedError(Error): ...

def check(
    *paths: _Path,
    text: str | None = None,
    only: str | Sequence[str] | None = None,
    set: _Settings | None = None,
    allow: _Path | Sequence[_Path] | None = None,
    strict: bool = False,
    certify: _Path | None = None,
    certificates: _Path | None = None,
    jobs: int | None = None,
    timeout: float = 60.0,
    memory: int | str | None = None,
) -> Report: ...
def verify(*paths: _Path, certificates: _Path, **options: Unpack[_Selection]) -> Report: ...
def assert_claims(*paths: _Path, **options: Unpack[_CheckOptions]) -> Report: ...

@final
class Report:
    @property
    def ok(self) -> bool: ...
    @property
    def exit_code(self) -> int: ...
    def to_dict(self) -> dict[str, Any]: ...
    def __bool__(self) -> bool: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Claim]: ...
    def __contains__(self, name: str, /) -> bool: ...
    def __getitem__(self, key: str | int, /) -> Claim: ...
    def _repr_html_(self) -> str | None: ...

@final
class Claim:
    @property
    def name(self) -> str: ...
    @property
    def file(self) -> str: ...
    @property
    def line(self) -> int: ...
    @property
    def verdict(self) -> Literal["proved", "refuted", "undecided", "error"]: ...
    @property
    def ok(self) -> bool: ...
    @property
    def method(self) -> str | None: ...
    @property
    def rechecked(self) -> bool: ...
    @property
    def trusts(self) -> list[str]: ...
    @property
    def proof(self) -> list[str]: ...
    @property
    def witness(self) -> dict[str, str]: ...
    @property
    def sides(self) -> tuple[str, str] | None: ...
    @property
    def hint(self) -> str | None: ...
    @property
    def differences(self) -> dict[str, object] | None: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def proved_for(self) -> str | None: ...
    @property
    def reason(self) -> str | None: ...
    @property
    def seconds(self) -> float: ...
    def _repr_html_(self) -> str | None: ...
    def __bool__(self) -> bool: ...

def evaluate(
    expression: str | _Foreign,
    file: _Path | None = None,
    *,
    text: str | None = None,
    set: _Settings | None = None,
    allow: _Path | Sequence[_Path] | None = None,
    digits: int | None = None,
    jobs: int | None = None,
    timeout: float = 60.0,
    memory: int | str | None = None,
) -> Value: ...

@final
class Value:
    @property
    def exact(self) -> str | None: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    def fraction(self) -> Fraction: ...
    def fractions(self) -> Any: ...
    def enclosure(self) -> Enclosure: ...
    def numpy(self) -> NDArray[np.inexact]: ...
    def to_dict(self) -> dict[str, Any]: ...
    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]: ...
    def _repr_html_(self) -> str | None: ...
    def __complex__(self) -> complex: ...
    def __float__(self) -> float: ...
    def __int__(self) -> int: ...
    def __bool__(self) -> bool: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Value]: ...
    def __getitem__(self, index: int | tuple[int, ...], /) -> Value: ...

@final
class Enclosure:
    @property
    def real(self) -> tuple[Fraction, Fraction]: ...
    @property
    def imag(self) -> tuple[Fraction, Fraction]: ...
    def __float__(self) -> float: ...
    def __complex__(self) -> complex: ...
    def __contains__(self, number: complex | Fraction, /) -> bool: ...

@final
class Model:
    def __new__(
        cls,
        weights: _Weights,
        *,
        quantity: _Quantity | None = None,
        hidden_sum: bool | None = None,
        layout: _Layout | None = None,
        spins: Iterable[float | Fraction] | None = None,
        group: _Path | ArrayLike | None = None,
        axes: str | None = None,
        sites: int | None = None,
        sector: float | Fraction | None = None,
        jobs: int | None = None,
        timeout: float = 60.0,
        memory: int | str | None = None,
    ) -> Self: ...
    @property
    def sites(self) -> int: ...
    @property
    def spins(self) -> list[list[float]]: ...
    def log_amplitudes(self, spins: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]: ...
    def amplitudes(self, spins: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]: ...
    def walker(self, spins: Iterable[float]) -> Walker: ...
    def to_claims(self) -> str: ...
    def to_json(self) -> str: ...

@final
class Walker:
    @property
    def spins(self) -> NDArray[np.float64]: ...
    def ratio(self, changes: dict[int, float]) -> complex: ...
    def log_ratio(self, changes: dict[int, float]) -> complex: ...
    def accept(self, changes: dict[int, float]) -> None: ...

def log_cosh(z: ArrayLike) -> NDArray[Any]: ...
def audit(
    program: _Program,
    model: Model | _Weights | None = None,
    *,
    of: _Of | None = None,
    hamiltonian: str | None = None,
    function: str | None = None,
    file: _Path | None = None,
    text: str | None = None,
    set: _Settings | None = None,
    allow: _Path | Sequence[_Path] | None = None,
    inputs: ArrayLike | None = None,
    up_to_constant: bool = False,
    modulo_2pi: bool = False,
    rtol: float | None = None,
    atol: float | None = None,
    length: int | None = None,
    real: bool = False,
    dtype: DTypeLike | None = None,
    input_dtype: DTypeLike | None = None,
    jobs: int | None = None,
    timeout: float = 60.0,
    memory: int | str | None = None,
    **conventions: Unpack[_Conventions],
) -> Findings: ...
def assert_audit(
    program: _Program, model: Model | _Weights | None = None, **options: Unpack[_AuditOptions]
) -> Findings: ...

@final
class Findings:
    @property
    def ok(self) -> bool: ...
    @property
    def verdict(self) -> Literal["pass", "fail", "undecided", "error"]: ...
    @property
    def points(self) -> int: ...
    @property
    def failed(self) -> int: ...
    @property
    def diagnosis(self) -> list[str]: ...
    @property
    def places(self) -> list[str]: ...
    def to_junit(self) -> str: ...
    def to_html(self) -> str: ...
    def _repr_html_(self) -> str: ...
    def to_dict(self) -> dict[str, Any]: ...
    def __bool__(self) -> bool: ...

def inspect(
    model: Model | _Weights,
    *,
    hamiltonian: str | None = None,
    file: _Path | None = None,
    text: str | None = None,
    set: _Settings | None = None,
    allow: _Path | Sequence[_Path] | None = None,
    entropies: bool = False,
    data: _Text | None = None,
    svg: _Path | None = None,
    jobs: int | None = None,
    timeout: float = 60.0,
    memory: int | str | None = None,
    **conventions: Unpack[_Conventions],
) -> Inspection: ...

@final
class Inspection:
    @property
    def ok(self) -> bool: ...
    @property
    def norm(self) -> Enclosure | None: ...
    @property
    def energy(self) -> Enclosure | None: ...
    @property
    def variance(self) -> Enclosure | None: ...
    @property
    def entropies(self) -> list[Enclosure] | None: ...
    @property
    def canonical_distance(self) -> Enclosure | None: ...
    def to_dict(self) -> dict[str, Any]: ...
    def _repr_html_(self) -> str: ...

def convert(
    model: Model | _Weights,
    to: Literal["rbm", "mps", "claims"] | None = None,
    *,
    out: _Path | None = None,
    arrays: bool = False,
    method: Literal["exact", "paper", "paper-real", "cumulant"] = "exact",
    epsilon: float | None = None,
    cell: int | None = None,
    jobs: int | None = None,
    timeout: float = 60.0,
    memory: int | str | None = None,
    **conventions: Unpack[_Conventions],
) -> Converted: ...

@final
class Converted:
    @property
    def model(self) -> Model | None: ...
    @property
    def text(self) -> str | None: ...
    @property
    def arrays(self) -> dict[str, NDArray[np.inexact]] | None: ...
    @property
    def notes(self) -> list[str]: ...

def fit(
    text: _Text,
    *,
    shape: Literal["mps", "tree", "mera"],
    length: int,
    bond: int,
    out: _Path | None = None,
    seed: int = 0,
    words: bool = False,
    exact: bool = False,
    holdout: float | None = None,
    effort: float = 1.0,
    jobs: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
) -> Fitted: ...

@final
class Fitted:
    @property
    def model(self) -> Model: ...
    def to_dict(self) -> dict[str, Any]: ...

def sample(
    model: Model | _Weights,
    count: int = 10,
    *,
    prefix: str = "",
    seed: int | None = None,
    well_formed: bool = False,
    jobs: int | None = None,
    timeout: float = 60.0,
    memory: int | str | None = None,
) -> list[str]: ...
def load_ipython_extension(ipython: Any) -> None: ...
def _main() -> int: ...
