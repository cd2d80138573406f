"""Simulated data of the sizes in the two papers. docs/papers.md states the truth."""

import numpy as np

import stan_irt_tutor as tutor

# Liu and Cai's Table 1 (discriminations) and Table 4 (intercepts): posterior means and SDs.
TABLE_1 = np.array([
    [1.54, 1.03, 0.97, 0.72, 0.85, 0.77, 0.61, 0.81, 0.81, 1.30, 1.30, 1.39, 0.76,
     1.13, 0.85, 0.27, 1.09, 0.92, 0.75, 0.45, 0.97],
    [0.16, 0.10, 0.11, 0.11, 0.09, 0.10, 0.08, 0.16, 0.09, 0.13, 0.13, 0.16, 0.11,
     0.14, 0.12, 0.10, 0.12, 0.15, 0.08, 0.10, 0.10],
])  # fmt: skip
TABLE_4 = np.array([
    [2.47, 2.54, 1.84, 1.75, 2.55, 1.71, 1.27, 2.44, 1.20, 2.15, 0.26, 1.86, 1.48,
     0.79, 1.35, 0.96, -0.35, -0.57, -1.22, 0.15, -0.07, -0.31, -0.12, -0.16, -1.64],
    [0.24, 0.23, 0.15, 0.16, 0.20, 0.18, 0.11, 0.24, 0.11, 0.24, 0.13, 0.20, 0.24,
     0.09, 0.22, 0.13, 0.24, 0.24, 0.32, 0.15, 0.11, 0.16, 0.17, 0.15, 0.39],
])  # fmt: skip


def first_study(seed, model="2pl"):
    return tutor.simulate(model, 773, a=TABLE_1[0], seed=seed)


def second_study(seed, dimensions=5):
    """Items take the dimensions in turn, and items 11 to 20 also measure the next one."""
    item = np.arange(25)
    q = np.eye(dimensions)[item % dimensions]
    q[item[10:20], (item[10:20] + 1) % dimensions] = 1
    return tutor.simulate("m3pl", 886, q=q, d=TABLE_4[0], correlation=0, seed=seed)


def okamoto(seed):
    """2,000 people by 20 items, with mu = 50, s_T = 10 and s_E = 20."""
    rng = np.random.default_rng(seed)
    return rng.normal(50, 10, (2000, 1)) + rng.normal(0, 20, (2000, 20))
