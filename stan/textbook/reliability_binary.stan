// Okamoto's model 2: an answer is right if true score plus error exceeds c.
data {
  int<lower=1> P; // people
  int<lower=1> J; // items
  int<lower=1> N; // responses
  array[N] int<lower=1, upper=P> person; // who gave response n
  array[N] int<lower=0, upper=1> y; // 1 if it was right
}
parameters {
  real<lower=-10, upper=10> c; // threshold
  real<lower=0, upper=10> s_E; // SD of the errors
  vector[P] T; // true score
}
model {
  T ~ std_normal();
  vector[P] chance = Phi((T - c) / s_E);
  y ~ bernoulli(chance[person]);
}
generated quantities {
  real rho_latent = 1 / (1 + s_E ^ 2 / J); // of the unseen continuous total
}
