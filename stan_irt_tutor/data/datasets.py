"""The example data. docs/data.md credits the people who collected them."""

from dataclasses import replace
from pathlib import Path

from ..errors import one_of
from .item_tables import read_q
from .reading import read_responses
from .responses import Responses

DATASETS = {
    "lsat6": "Five items of the Law School Admission Test (Bock and Lieberman, 1970).",
    "verbal_aggression": "Would you want to curse, scold or shout in four annoying situations, "
    "and would you do it? 1 is yes or perhaps (Vansteelandt, 2000).",
    "swedish_sat": "Multiple-choice items from the verbal part of the Swedish Scholastic "
    "Aptitude Test, as published with IRTorch.",
    "ecpe": "Grammar items of the Examination for the Certificate of Proficiency in English "
    "(Templin and Hoffman, 2013).",
    "holzinger_swineford": "Pupils' scores on three spatial, three verbal and three speed tests "
    "(Holzinger and Swineford, 1939).",
}


def dataset_file(name: str) -> Path:
    """The CSV file of an example data set, or of its `_key` or `_q` table.

    Parameters
    ----------
    name
        Such as "lsat6", "swedish_sat_key" or "ecpe_q".
    """
    folder = Path(__file__).with_name("examples")
    return folder / f"{one_of('name', name, sorted(file.stem for file in folder.iterdir()))}.csv"


def load_dataset(name: str) -> Responses:
    """Load real example data.

    Parameters
    ----------
    name
        "lsat6", "verbal_aggression", "swedish_sat", "ecpe" or "holzinger_swineford".
        `verbal_aggression` and `ecpe` come with a Q-matrix in `.q`.

    Examples
    --------
    >>> load_dataset("lsat6").table.shape
    (1000, 5)
    """
    name = one_of("name", name, DATASETS)
    file = dataset_file(name)
    key, q = (file.with_stem(f"{name}_{part}") for part in ("key", "q"))
    data = read_responses(file, key=key if key.exists() else None)
    matrix = read_q(q, list(data.table.columns)) if q.exists() else None
    return replace(data, name=name, notes=(DATASETS[name],), q=matrix)
