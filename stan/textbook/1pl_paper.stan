// 1PL with Liu and Cai's (2020) priors. Every discrimination is 1.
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
  vector[J] b; // difficulty
  real m_b; // mean of the difficulties
  real<lower=0> s_b; // SD of the difficulties
}
model {
  theta ~ std_normal();
  b ~ normal(m_b, s_b);
  m_b ~ cauchy(0, 5);
  s_b ~ cauchy(0, 5);
  y ~ bernoulli_logit(1.7 * (theta[person] - b[item]));
}
