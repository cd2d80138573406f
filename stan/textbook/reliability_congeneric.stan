// One common factor: each item has its own location, loading and error.
data {
  int<lower=1> P; // people
  int<lower=1> J; // items
  int<lower=2> N; // responses
  array[N] int<lower=1, upper=P> person; // who gave response n
  array[N] int<lower=1, upper=J> item; // to which item
  vector[N] y; // its score, standardised within its item
  vector<lower=0>[J] unit; // each item's SD before that
}
parameters {
  vector[J] location;
  vector[J] loading;
  vector<lower=0>[J] error; // SD of the errors
  vector[P] F; // the factor
}
model {
  location ~ normal(0, 2);
  loading ~ std_normal();
  error ~ gamma(2, 1);
  F ~ std_normal();
  y ~ normal(location[item] + loading[item] .* F[person], error[item]);
}
generated quantities {
  // McDonald's omega, for the total of the scores in their own units
  real rho = 1 / (1 + dot_self(unit .* error) / square(dot_product(unit, loading)));
}
