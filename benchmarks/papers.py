"""The studies of both papers at full size, on simulated data. Fills in docs/papers.md."""

import designs
import numpy as np
from pages import DOCS, fill

import stan_irt_tutor as tutor
from stan_irt_tutor.plots.style import panels

SEED = 1
PUBLISHED = {  # LOO and WAIC, from Liu and Cai's Tables 2 and 3
    "1pl": (18576.3, 18571.1),
    "2pl": (18084.9, 18071.4),
    "3pl": (18117.7, 18105.3),
    "m2pl": (18136.3, 17948.8),
    "m3pl": (18082.7, 17890.0),
}
EXAMPLES = [  # the cut, and Okamoto's alpha, posterior mean and HPD interval
    (None, 0.833, 0.833, 0.8234, 0.8435),
    (50, 0.752, 0.836, 0.8251, 0.8488),
    (33.56, 0.6952, 0.821, 0.8070, 0.8350),
]


def estimates(fit, name, published):
    draws, checks = fit.idata.posterior[name].to_numpy(), fit.diagnose().table
    lower, upper = np.quantile(draws, (0.025, 0.975), axis=(0, 1))
    rows = [
        {
            "item": j + 1,
            "paper's mean (our truth)": f"{published[0, j]:.2f}",
            "paper's SD": f"{published[1, j]:.2f}",
            "our mean": f"{draws[..., j].mean():.2f}",
            "our SD": f"{draws[..., j].std():.2f}",
            "our 95% interval": f"{lower[j]:.2f} to {upper[j]:.2f}",
            "bulk ESS": f"{checks.loc[f'{name}[item{j + 1}]', 'ess_bulk']:,.0f}",
            "R-hat": f"{checks.loc[f'{name}[item{j + 1}]', 'r_hat']:.3f}",
        }
        for j in range(len(lower))
    ]
    covered = ((lower < published[0]) & (published[0] < upper)).sum()
    return rows, f"The intervals cover {covered} of the {len(lower)} true values."


def traces(fit, name, file):
    figure, axes = panels(3, 2, height=4, sharex=True)
    for j, one in enumerate(axes):
        one.plot(fit.idata.posterior[name][..., j].T, linewidth=0.3)
        one.set(ylabel=f"{name}[{j + 1}]", xlabel="draw" if j > 2 else "")
    figure.savefig(DOCS / "images" / file, dpi=90, metadata={"Software": None})


def study(label, data, models, true, published, names):
    fits = {model: tutor.fit_irt(data, model, priors="paper", seed=SEED) for model in models}
    table = tutor.compare(fits)
    rows = [
        {
            "model": model.upper(),
            "paper's LOO": f"{PUBLISHED[model][0]:,.1f}",
            "paper's WAIC": f"{PUBLISHED[model][1]:,.1f}",
            "our LOO": f"{table.loc[model, 'looic']:,.1f}",
            "our WAIC": f"{table.loc[model, 'waic']:,.1f}",
            "LOO above the best (SE)": "{:,.1f} ({:.1f})".format(
                *2 * abs(table.loc[model, ["elpd_diff", "se_diff"]])
            ),
            "high Pareto k": table.loc[model, "high_k"],
            "chains pass": "yes" if fits[model].diagnose().ok else "no",
        }
        for model in models
    ]
    won = "came first" if table.index[0] == true else "did not come first"
    fill("papers.md", f"{label} comparison", rows)
    fill(
        "papers.md",
        f"{label} verdict",
        f"The generating model, the {true.upper()}, {won}. {table.verdict}",
    )
    rows, coverage = estimates(fits[true], names[0], published)
    fill("papers.md", f"{label} estimates", rows)
    fill("papers.md", f"{label} coverage", coverage)
    traces(fits[true], names[1], f"{label}_study_traces.png")


def okamoto():
    rows = []
    for cut, alpha, mean, lower, upper in EXAMPLES:
        scores = designs.okamoto(SEED + (cut == 33.56))  # his third example has new data
        data, example = (scores, "continuous") if cut is None else (scores > cut, f"cut at {cut}")
        found = {"Okamoto": (alpha, mean, lower, upper, None)}
        for label, method in {"his algorithm": "metropolis", "Stan": "nuts"}.items():
            result = tutor.fit_reliability(data, "parallel", method=method, seed=SEED)
            found[label] = (result.alpha, *result.summary().iloc[-1, 1:4], cut and result.rho)
        rows += [
            {
                "example": example,
                "from": label,
                "alpha": f"{alpha:.3f}",
                "his coefficient": f"{mean:.3f}",
                "95% HPD interval": f"{lower:.4f} to {upper:.4f}",
                "width": f"{upper - lower:.4f}",
                "number-right rho": f"{rho:.3f}" if rho else "",
            }
            for label, (alpha, mean, lower, upper, rho) in found.items()
        ]
    fill("papers.md", "okamoto", rows)


if __name__ == "__main__":
    okamoto()
    study("first", designs.first_study(SEED), ["1pl", "2pl", "3pl"], "2pl", designs.TABLE_1, "ab")
    study("second", designs.second_study(SEED), ["m2pl", "m3pl"], "m3pl", designs.TABLE_4, "dd")
