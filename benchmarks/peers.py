"""The usual ways to fit our models. Each returns its smallest bulk ESS and its seconds.

Compiling is left out of their time, and so is reading their output.
"""

import re
from time import perf_counter

import arviz as az
import cmdstanpy
import numpy as np

import stan_irt_tutor as tutor

CHAINS = 2
LOOPS = {
    "3pl": "1.7 * a[j] * (theta[person[n]] - b[j])",
    "m3pl": "1.7 * (dot_product(a[j], theta[person[n]]) + d[j])",
}


def smallest_ess(arrays):
    """Over every element that varies, of arrays by chain and draw."""
    columns = np.concatenate(
        [np.reshape(x, (*np.shape(x)[:2], -1)) for x in map(np.asarray, arrays)], axis=2
    )
    return float(az.ess(columns[..., np.ptp(columns, axis=(0, 1)) > 0]).min())


def looped(model):
    """The textbook program with the paper's priors, as one loop over responses."""
    loop = (
        "  for (n in 1 : N) {\n    int j = item[n];\n"
        f"    y[n] ~ bernoulli(c[j] + (1 - c[j]) * inv_logit({LOOPS[model]}));\n  }}\n}}\n"
    )
    return tutor.Program(
        re.split(r"  vector\[N\] ", tutor.textbook(f"{model}_paper").source)[0] + loop
    )


def _timed(model, data, names, **settings):
    started = perf_counter()
    with cmdstanpy.disable_logging():
        fit = model.sample(data, chains=CHAINS, show_progress=False, **settings)
    seconds = perf_counter() - started
    draws = [fit.stan_variable(name) for name in names]
    return smallest_ess([x.reshape(CHAINS, len(x) // CHAINS, -1) for x in draws]), seconds


def on_cmdstan(program, data, names, **settings):
    return _timed(cmdstanpy.CmdStanModel(exe_file=program.build.make()[0]), data, names, **settings)


def edstan(data, seed):
    import edstan

    model = edstan.EdStanModel("2pl")
    given = edstan.data_from_wide(data.table.to_numpy(dtype=int), extended=False)
    return _timed(model, given, ["alpha", "beta"], seed=seed)


def pymc_with_nutpie(data, seed):
    import nutpie
    import pymc as pm

    y = data.table.to_numpy(dtype=int)
    with pm.Model() as model:
        theta = pm.Normal("theta", shape=(len(y), 1))
        a = pm.LogNormal("a", -0.2, 0.6, shape=y.shape[1])
        b = pm.Normal("b", 0, 2, shape=y.shape[1])
        pm.Bernoulli("y", logit_p=1.7 * a * (theta - b), observed=y)
    compiled = nutpie.compile_pymc_model(model)
    started = perf_counter()
    trace = nutpie.sample(compiled, chains=CHAINS, seed=seed, progress_bar=False)
    seconds = perf_counter() - started
    return smallest_ess([trace.posterior[name] for name in "ab"]), seconds


def numpyro(data, seed):
    import numpyro

    numpyro.set_host_device_count(CHAINS)
    import jax
    from numpyro import distributions, infer

    y = data.table.to_numpy(dtype=int)

    def model():
        theta = numpyro.sample("theta", distributions.Normal().expand([len(y), 1]))
        a = numpyro.sample("a", distributions.LogNormal(-0.2, 0.6).expand([y.shape[1]]))
        b = numpyro.sample("b", distributions.Normal(0, 2).expand([y.shape[1]]))
        numpyro.sample("y", distributions.Bernoulli(logits=1.7 * a * (theta - b)), obs=y)

    def run(key):
        mcmc = infer.MCMC(infer.NUTS(model), num_warmup=1000, num_samples=1000, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples()

    keys = jax.random.split(jax.random.PRNGKey(seed), CHAINS)
    compiled = jax.pmap(run).lower(keys).compile()
    started = perf_counter()
    draws = jax.block_until_ready(compiled(keys))
    return smallest_ess([np.asarray(draws[name], float) for name in "ab"]), perf_counter() - started
