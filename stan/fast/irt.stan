// The 1PL, 2PL and 3PL with ability integrated out. The posterior of a, b and c
// is that of the textbook programs. docs/methods.md derives each step.
functions {
  // shared.stanfunctions
}
data {
  int<lower=1> J; // items
  int<lower=1> B; // blocks of response patterns that suggest a like ability
  int<lower=1> R; // patterns in a block
  int<lower=1> G; // groups of items that the same people answered
  int<lower=1> Q; // nodes of the grid over ability
  array[B] matrix[R, J] right; // 1 for each right item
  array[B] matrix[R, G] seen; // 1 for each group answered
  matrix[G, J] group; // 1 for each item in the group
  array[B] vector[R] count; // people with the pattern
  array[B] vector[R] level; // a constant that keeps exp() of its log-likelihood in range
  row_vector[Q] node;
  vector[Q] weight;
  array[B] int<lower=1, upper=Q> first; // the nodes that the block needs
  array[B] int<lower=1, upper=Q> last;
  int<lower=0, upper=J> A; // free slopes: 0 (all are 1), 1 or J
  int<lower=0, upper=J> C; // free guessing parameters: 0 or J
  real<lower=0, upper=1> c_fixed; // used if C is 0
  int<lower=0, upper=1> paper; // 1 for Liu and Cai's bounds and hierarchy
  int<lower=0, upper=2> a_family; // see slopes_lpdf; with 0, slopes may be negative
  vector[2] a_prior;
  int<lower=0, upper=1> on_b; // 1 if d_prior is for b instead
  vector[2] d_prior;
  vector[2] c_prior;
  matrix[2, A + J + C] along; // the two directions in which all items move together
  matrix[A + J + C, 2] stretch; // 0 if the sampler's metric allows for them itself
}
transformed data {
  row_vector[Q] ones = ones_row_vector(Q);
  int guessing = C > 0 || c_fixed > 0;
  int K = guessing * J; // items that need a row of their own in the table
  array[B] matrix[R, K + G + 1] design;
  row_vector[J] total_right = zeros_row_vector(J);
  real people = 0;
  for (n in 1 : B) {
    if (guessing) {
      design[n] = append_col(append_col(right[n], seen[n]), level[n]);
    } else {
      design[n] = append_col(seen[n], level[n]);
    }
    total_right += count[n]' * right[n];
    people += sum(count[n]);
  }
  real noise = 9 / people; // about the sampling variance of a log slope
}
parameters {
  vector[A + J + C] raw;
  array[paper] real m_b;
  array[paper] real<lower=0> s_b;
  array[paper * (A > 0)] real<lower=0> s_a;
  matrix[J, 0] none; // see `zero` below
}
transformed parameters {
  vector[J] a = ones_vector(J);
  vector[J] c = rep_vector(c_fixed, J);
  vector[J] d;
  real log_jacobian = 0;
  {
    vector[A + J + C] stretched = raw + stretch * (along * raw);
    vector[A] a_raw = head(stretched, A);
    vector[J] ease = segment(stretched, A + 1, J);
    vector[C] c_raw = tail(stretched, C);
    vector[J] known = ease;
    if (C > 0) {
      c = (paper ? 0.5 : 1.0) * Phi(c_raw);
      log_jacobian -= dot_self(c_raw) / 2;
    }
    if (guessing) {
      known = log_odds_of_knowing(ease, c);
      log_jacobian += log_jacobian_of_knowing(ease, c, known);
    }
    if (a_family == 0) {
      a = a_raw;
    } else if (A == 1) {
      a = exp(a_raw[1]) * ones_vector(J);
      log_jacobian += a_raw[1];
    } else if (A > 1) {
      // More guessing has to be made up for by a steeper curve.
      vector[J] x = a_raw + (ease - known) / 2;
      if (paper) {
        // Shrinking toward a = 1 (x = 0) takes the funnel out of a small s_a.
        real shrink = 0.6 * s_a[1] / sqrt(square(s_a[1]) + noise);
        vector[J] probit = shrink * x - 0.4307273;
        a = 3 * Phi(probit);
        log_jacobian += J * log(shrink) - dot_self(probit) / 2;
      } else {
        a = exp(x);
        log_jacobian += sum(x);
      }
    }
    vector[J] spread = sqrt(1 + square(a));
    d = known .* spread / 1.7;
    log_jacobian += sum(log(spread));
  }
}
model {
  target += log_jacobian;
  if (paper) {
    target += normal_lpdf(-d ./ a | m_b[1], s_b[1]) - sum(log(a));
    m_b ~ cauchy(0, 5);
    s_b ~ cauchy(0, 5);
    if (A > 0) {
      a ~ lognormal(0, s_a[1]);
      s_a ~ cauchy(0, 5);
    }
  } else {
    a[1 : A] ~ slopes(a_family, a_prior);
    if (on_b) {
      target += normal_lpdf(-d ./ a | d_prior[1], d_prior[2]) - sum(log(a));
    } else {
      d ~ normal(d_prior[1], d_prior[2]);
    }
  }
  if (C > 0) {
    c ~ beta(c_prior[1], c_prior[2]);
  }
  
  // stanc's --O1 gives a matrix its faster memory layout only if an operand has
  // it. An empty parameter does, and adding this passes it on to the tables.
  vector[J] zero = none * zeros_vector(0);
  
  // A pattern's log-likelihood at a node adds up the log odds of its right items
  // and the log chance of getting wrong all that it answered.
  matrix[J, Q] eta = (1.7 * a) * node + (1.7 * d + zero) * ones;
  matrix[K + G + 1, Q] table;
  table[K + G + 1] = ones;
  if (guessing) {
    matrix[J, Q] odds = exp(eta);
    matrix[J, Q] no_guess = (log1m(c) + zero) * ones;
    table[1 : J] = log(odds + (c + zero) * ones) - no_guess;
    table[J + 1 : J + G] = group * (no_guess - log1p(odds));
    for (n in 1 : B) {
      target += dot_product(count[n],
                            log(exp(design[n] * table[ : , first[n] : last[n]])
                                * weight[first[n] : last[n]]));
    }
  } else {
    // The log odds are then a line in ability, so the right items need only the
    // sum of their slopes. Their intercepts are the same at every node.
    vector[J] slope = 1.7 * a + zero;
    table[1 : G] = -group * log1p_exp(eta);
    for (n in 1 : B) {
      target += dot_product(count[n],
                            log(exp((right[n] * slope) * node[first[n] : last[n]]
                                    + design[n] * table[ : , first[n] : last[n]])
                                * weight[first[n] : last[n]]));
    }
    target += 1.7 * total_right * d;
  }
}
