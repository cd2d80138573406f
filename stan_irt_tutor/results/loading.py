"""Open a saved fit of any kind."""

from ..files import PathLike
from ..inference.own_program import Meaning
from ..models.reliability import from_irt, reliability_model
from . import storage
from .irt_fit import IRTFit
from .program_fit import ProgramFit
from .reliability import Reliability


def load_fit(path: PathLike) -> IRTFit | ProgramFit | Reliability:
    """Read a fit that its `save` wrote. It can do all that a new one can, and runs no code.

    Parameters
    ----------
    path
        The file.
    """
    return storage.read(path, _rebuilt)


def _rebuilt(stored: storage.Stored) -> IRTFit | ProgramFit | Reliability:
    data, tree, about = stored
    if about["kind"] == "irt":
        return IRTFit(data, tree, storage.model_from(about["model"]))
    if about["kind"] == "program":
        return ProgramFit(
            data, tree, storage.model_from(about["model"]), Meaning(**about["meaning"])
        )
    goals = about["cutoff"], about["target"]
    if "fit" not in about:
        return Reliability(data, tree, reliability_model(about["model"], data.is_binary), *goals)
    fit = IRTFit(data, tree.children["fit"].copy(), storage.model_from(about["fit"]))
    model = from_irt(storage.model_from(about["model"]))
    return Reliability(data, tree.drop_nodes("fit"), model, *goals, fit)
