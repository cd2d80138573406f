// Okamoto's model 1: a score is the person's true score plus error.
data {
  int<lower=1> P; // people
  int<lower=1> J; // items
  int<lower=2> N; // responses
  array[N] int<lower=1, upper=P> person; // who gave response n
  vector[N] y; // its score
}
transformed data {
  real centre = mean(y);
  real wide = 10 * sd(y); // how far the uniform priors reach
}
parameters {
  real<lower=centre - wide, upper=centre + wide> mu; // mean true score
  real<lower=0, upper=wide> s_T; // SD of the true scores
  real<lower=0, upper=wide> s_E; // SD of the errors
  vector[P] T; // true score
}
model {
  T ~ normal(mu, s_T);
  y ~ normal(T[person], s_E);
}
generated quantities {
  real rho = s_T ^ 2 / (s_T ^ 2 + s_E ^ 2 / J); // reliability of the total
}
