"""A random walk and Hamiltonian Monte Carlo on one small target, to be drawn side by side.

The target is normal in two dimensions, with unit variances and a given correlation.
"""

import numpy as np

from .metropolis import update

START = np.array([-1.5, -1.5])


def _precision(correlation: float) -> np.ndarray:
    return np.linalg.inv([[1, correlation], [correlation, 1]])


def random_walk(correlation: float, evaluations: int, width: float, seed: int = 0) -> np.ndarray:
    """The position after each of this many Metropolis updates, of each coordinate in turn."""
    rng, path = np.random.default_rng(seed), [START]
    for step in range(evaluations):
        moving, here = step % 2, path[-1].copy()

        def log_density(
            x: np.ndarray, centre: float = correlation * here[1 - moving]
        ) -> np.ndarray:
            return -((x - centre) ** 2) / (2 * (1 - correlation**2))

        here[moving] = update(here[[moving]], log_density, width, rng).new[0]
        path.append(here)
    return np.array(path)


def hamiltonian(
    correlation: float, draws: int, steps: int, step_size: float, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The draws, and each one's trajectory of leapfrog steps, whether it was accepted or not."""
    rng, precision = np.random.default_rng(seed), _precision(correlation)
    kept, paths = [START], np.empty((draws, steps + 1, 2))
    for path in paths:
        x, push = kept[-1], rng.normal(size=2)
        before, path[0] = x @ precision @ x + push @ push, x
        for step in range(1, steps + 1):
            push = push - step_size / 2 * precision @ x
            path[step] = x = x + step_size * push
            push = push - step_size / 2 * precision @ x
        gain = (before - x @ precision @ x - push @ push) / 2
        kept.append(x if np.log(rng.random()) < gain else kept[-1])
    return np.array(kept), paths
