// Okamoto's model 2 with the true scores integrated out. The posterior is that
// of reliability_binary.stan. docs/methods.md derives each step.
data {
  int<lower=1> R; // distinct pairs of number answered and number right
  int<lower=1> Q; // nodes of the grid over u = (T - c) / s_E
  vector[R] count; // people with the pair
  vector[Q] node;
  matrix[R, Q] table; // the pair's chance at the node, times the node's weight
  vector[R] all_right; // 1 where the table has had Phi(u) taken off
  vector[R] all_wrong; // 1 where it has had 1 - Phi(u) taken off
}
parameters {
  // The data fix the threshold in SDs of T + E, whatever s_E may be.
  real<lower=-10, upper=10> cut;
  // This bound keeps both s_E and the size of c under 10.
  real<lower=0, upper=sqrt(100 / fmax(square(cut), 100.0 / 101) - 1)> s_E;
}
transformed parameters {
  real c = cut * sqrt(1 + square(s_E));
}
model {
  vector[Q] density = s_E * exp(-square(c + s_E * node) / 2);
  vector[R] chance = table * density + all_right * Phi(-cut)
                     + all_wrong * Phi(cut);
  target += dot_product(count, log(chance));
  target += log1p(square(s_E)) / 2; // the log Jacobian of c
}
