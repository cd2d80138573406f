// Okamoto's model 1 with the true scores integrated out, for scores that have
// mean 0 and SD 1. The posterior is that of reliability_continuous.stan.
data {
  int<lower=1> G; // groups of people who answered equally many items
  vector[G] answers; // how many
  vector[G] people;
  vector[G] centre; // the mean of their means
  vector[G] between; // the sum of squares of their means around that
  real<lower=0> within; // of all scores around their own person's mean
}
transformed data {
  real freedom = dot_product(people, answers - 1);
}
parameters {
  real<lower=-10, upper=10> mu;
  real<lower=0, upper=10> s_T;
  real<lower=0, upper=10> s_E;
}
model {
  vector[G] variance = square(s_T) + square(s_E) ./ answers; // of a person's mean
  vector[G] squares = between + people .* square(centre - mu);
  target += -sum(people .* log(variance) + squares ./ variance) / 2;
  target += -freedom * log(s_E) - within / (2 * square(s_E));
}
