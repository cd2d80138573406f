// M3PL: several correlated abilities, assigned to items by a Q-matrix.
data {
  int<lower=1> P; // people
  int<lower=1> J; // items
  int<lower=1> N; // responses
  array[N] int<lower=1, upper=P> person; // who gave response n
  array[N] int<lower=1, upper=J> item; // to which item
  array[N] int<lower=0, upper=1> y; // 1 if it was right
  int<lower=1> D; // dimensions
  array[J, D] int<lower=0, upper=1> Q; // 1 if item j measures dimension k
}
transformed data {
  int K = sum(to_array_1d(Q)); // slopes that Q leaves free
}
parameters {
  matrix[P, D] z; // uncorrelated abilities
  cholesky_factor_corr[D] L; // makes them correlated
  vector<lower=0>[K] slope; // the free discriminations
  vector[J] d; // intercept
  vector<lower=0, upper=1>[J] c; // guessing
}
transformed parameters {
  matrix[P, D] theta = z * L'; // ability
  matrix[J, D] a = rep_matrix(0, J, D); // discrimination, 0 wherever Q is 0
  {
    int used = 0;
    for (j in 1 : J) {
      for (k in 1 : D) {
        if (Q[j, k] == 1) {
          used += 1;
          a[j, k] = slope[used];
        }
      }
    }
  }
}
model {
  to_vector(z) ~ std_normal();
  L ~ lkj_corr_cholesky(2);
  slope ~ lognormal(-0.2, 0.6);
  d ~ normal(0, 2);
  c ~ beta(2, 10);
  vector[N] eta = rows_dot_product(a[item], theta[person]) + d[item];
  vector[N] knows = inv_logit(1.7 * eta);
  y ~ bernoulli(c[item] + (1 - c[item]) .* knows);
}
generated quantities {
  matrix[D, D] correlation = L * L';
}
