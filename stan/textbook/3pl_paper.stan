// 3PL with Liu and Cai's (2020) priors.
data {
  int<lower=1> P; // people
  int<lower=1> J; // items
  int<lower=1> N; // responses
  array[N] int<lower=1, upper=P> person; // who gave response n
  array[N] int<lower=1, upper=J> item; // to which item
  array[N] int<lower=0, upper=1> y; // 1 if it was right
}
parameters {
  vector<lower=-3, upper=3>[P] theta; // ability
  vector<lower=0, upper=3>[J] a; // discrimination
  vector[J] b; // difficulty
  vector<lower=0, upper=0.5>[J] c; // guessing
  real m_b; // mean of the difficulties
  real<lower=0> s_b; // SD of the difficulties
  real<lower=0> s_a; // SD of the log discriminations
}
model {
  theta ~ std_normal();
  a ~ lognormal(0, s_a);
  b ~ normal(m_b, s_b);
  c ~ beta(2, 5);
  m_b ~ cauchy(0, 5);
  s_b ~ cauchy(0, 5);
  s_a ~ cauchy(0, 5);
  vector[N] knows = inv_logit(1.7 * a[item] .* (theta[person] - b[item]));
  y ~ bernoulli(c[item] + (1 - c[item]) .* knows);
}
