// 1PL: items differ only in difficulty.
data {
  int<lower=1> P; // people
  int<lower=1> J; // items
  int<lower=1> N; // responses
  array[N] int<lower=1, upper=P> person; // who gave response n
  array[N] int<lower=1, upper=J> item; // to which item
  array[N] int<lower=0, upper=1> y; // 1 if it was right
}
parameters {
  vector[P] theta; // ability
  real<lower=0> a; // discrimination, shared by all items
  vector[J] b; // difficulty
}
model {
  theta ~ std_normal();
  a ~ lognormal(-0.2, 0.6);
  b ~ normal(0, 2);
  y ~ bernoulli_logit(1.7 * a * (theta[person] - b[item]));
}
