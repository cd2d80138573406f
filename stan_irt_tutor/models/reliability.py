"""The models behind a reliability coefficient, other than an IRT model."""

from dataclasses import dataclass

from ..errors import one_of
from .model import Model
from .priors import Priors

UNIFORM_REACH = 10.0  # of Okamoto's priors, in SDs of the scores (model 1) or of T (model 2)
SIGNED_2PL = Model("2pl", Priors()).with_signed_slopes()


@dataclass(frozen=True)
class ReliabilityModel:
    """How scores divide into truth and error.

    Attributes
    ----------
    name
        What users call it.
    alike
        Whether all items share one location, loading and error.
    description
        The model and its priors, in a sentence or two.
    textbook
        The name of its textbook program, unless it is an IRT model.
    irt
        The IRT model that it is, if any.
    """

    name: str
    alike: bool
    description: str
    textbook: str = ""
    irt: Model | None = None

    @property
    def fewest_items(self) -> int:
        """Three covariances are needed to tell three loadings apart, and one for a common one."""
        return 2 if self.alike else 3


_PARALLEL = "The parallel model (Okamoto's model {}) takes all items to be alike. Its priors are "
_CONTINUOUS = [
    ReliabilityModel(
        "congeneric",
        alike=False,
        description="The congeneric model gives each item its own location, loading and error, so "
        "rho is McDonald's omega. Priors, for standardised items: location ~ normal(0, 2); "
        "loading ~ normal(0, 1); error SD ~ gamma(2, 1).",
        textbook="reliability_congeneric",
    ),
    ReliabilityModel(
        "parallel",
        alike=True,
        description=_PARALLEL.format(1) + "uniform, out to 10 SDs of the scores.",
        textbook="reliability_continuous",
    ),
]
_RIGHT_WRONG = [
    ReliabilityModel(
        "congeneric",
        alike=False,
        description="The congeneric model is a 2PL whose slopes may have either sign. Priors, on "
        f"the 1.7 scale: {SIGNED_2PL.describe_priors()}.",
        irt=SIGNED_2PL,
    ),
    ReliabilityModel(
        "parallel",
        alike=True,
        description=_PARALLEL.format(2) + "uniform: s_E in (0, 10) and c in (-10, 10).",
        textbook="reliability_binary",
    ),
]


def reliability_model(name: object, binary: bool) -> ReliabilityModel:
    """The model that a user asked for, in the form that suits the scores."""
    models = {model.name: model for model in (_RIGHT_WRONG if binary else _CONTINUOUS)}
    return models[one_of("model", name, models)]


def from_irt(model: Model) -> ReliabilityModel:
    """Reliability as it follows from an IRT model."""
    title, priors = model.name.upper(), model.describe_priors()
    description = (
        "Not every item clearly goes with the rest, and positive slopes would overstate what such "
        f"items add. So it comes from the {title} fitted again, with slopes of either sign: "
        f"{priors}."
        if model.signed
        else f"It comes from the {title}, with priors {priors}."
    )
    return ReliabilityModel(model.name, False, description, irt=model)
