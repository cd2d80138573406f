// 2PL: items differ in difficulty and discrimination.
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
  vector<lower=0>[J] a; // discrimination
  vector[J] b; // difficulty
}
model {
  theta ~ std_normal();
  a ~ lognormal(-0.2, 0.6);
  b ~ normal(0, 2);
  y ~ bernoulli_logit(1.7 * a[item] .* (theta[person] - b[item]));
}
