// The M2PL and M3PL, in matrix form and in coordinates that are nearly
// independent. The posterior is that of the textbook programs.
// docs/methods.md derives each step.
functions {
  // shared.stanfunctions
}
data {
  int<lower=1> P; // people
  int<lower=1> J; // items
  int<lower=1> D; // dimensions
  int<lower=1> K; // free slopes, item by item
  matrix[P, J] signed; // 1 if right, -1 if wrong, 0 if missing
  matrix[J, K] of_item; // 1 where the slope is that item's
  matrix[K, D] of_dimension; // 1 where the slope is on that dimension
  matrix[K, K] contrasts; // a rotation: each item's mean, then its differences
  int<lower=0, upper=J> C; // free guessing parameters: 0 or J
  real<lower=0, upper=1> c_fixed; // used if C is 0
  int<lower=0, upper=1> paper; // 1 for Liu and Cai's bounds and no correlation
  int<lower=0, upper=2> a_family; // see slopes_lpdf; with 0, slopes may be negative
  vector[2] a_prior;
  vector[2] d_prior;
  vector[2] c_prior;
  real<lower=0> lkj;
}
transformed data {
  int guessing = C > 0 || c_fixed > 0;
  matrix[P, J] seen = square(signed);
  matrix[P, J] right = (seen + signed) / 2;
  vector[J] answers = seen' * ones_vector(P);
  vector[J] n_slopes = of_item * ones_vector(K);
}
parameters {
  vector[K] a_raw;
  vector[J] ease;
  vector[C] c_raw;
  cholesky_factor_corr[paper ? 1 : D] L;
  matrix[P, D] z;
}
transformed parameters {
  vector[K] slope;
  matrix[J, D] a;
  vector[J] c = rep_vector(c_fixed, J);
  vector[J] d;
  matrix[P, D] theta;
  real log_density = 0; // of the abilities, with every log Jacobian
  {
    vector[J] known = ease;
    if (C > 0) {
      c = (paper ? 0.5 : 1.0) * Phi(c_raw);
      log_density -= dot_self(c_raw) / 2;
    }
    if (guessing) {
      known = log_odds_of_knowing(ease, c);
      log_density += log_jacobian_of_knowing(ease, c, known);
    }
    
    // The data fix the sum of an item's slopes better than their split. This
    // shear makes the first coordinate the log of their mean.
    vector[K] v = contrasts * a_raw;
    vector[J] shift = (of_item * v) ./ n_slopes
                      - log((of_item * exp(v)) ./ n_slopes);
    vector[K] x = v + of_item' * (shift + (ease - known) / 2);
    if (a_family == 0) {
      slope = v;
    } else if (paper) {
      vector[K] probit = 0.6 * x - 0.4307273;
      slope = 3 * Phi(probit);
      log_density -= dot_self(probit) / 2;
    } else {
      slope = exp(x);
      log_density += sum(x);
    }
    a = of_item * diag_pre_multiply(slope, of_dimension);
    matrix[J, D] B = a; // slopes on the uncorrelated abilities
    if (!paper) {
      B = a * L;
    }
    vector[J] spread = sqrt(1 + rows_dot_self(B));
    d = known .* spread / 1.7;
    log_density += sum(log(spread));
    
    // Treat the items as linear to get a normal approximation to each person's
    // posterior, and let z be the person's standardised place in it.
    vector[J] p = inv_logit(ease);
    vector[J] k = inv_logit(known);
    matrix[J, D] gain = diag_pre_multiply(1.7 * k ./ p, B);
    vector[J] info = answers / P .* p .* (1 - p) ./ spread;
    matrix[D, D] root = cholesky_decompose(add_diag(crossprod(diag_pre_multiply(sqrt(info), gain)), 1));
    matrix[D, D] S = mdivide_left_tri_low(root, identity_matrix(D));
    matrix[J, D] pull = gain * S';
    matrix[P, D] u = (right * pull - seen * diag_pre_multiply(p, pull) + z) * S;
    log_density -= P * sum(log(diagonal(root)));
    if (paper) {
      theta = 3 * erf(0.3 * u);
      log_density -= 0.09 * dot_self(to_vector(u))
                     + dot_self(to_vector(theta)) / 2;
    } else {
      theta = u * L';
      log_density -= dot_self(to_vector(u)) / 2;
    }
  }
}
model {
  target += log_density;
  slope ~ slopes(a_family, a_prior);
  d ~ normal(d_prior[1], d_prior[2]);
  if (C > 0) {
    c ~ beta(c_prior[1], c_prior[2]);
  }
  if (!paper) {
    L ~ lkj_corr_cholesky(lkj);
  }
  
  // An item at a time stays in the processor's cache, and multiplying the chances
  // of 25 items saves most of the logs. A missing response adds a constant.
  matrix[D, J] steep = 1.7 * a';
  for (batch in 1 : (J + 24) %/% 25) {
    vector[P] chance = ones_vector(P);
    for (j in 25 * batch - 24 : min(25 * batch, J)) {
      vector[P] knows = inv_logit(signed[ : , j] .* (theta * steep[ : , j] + 1.7 * d[j]));
      if (guessing) {
        chance = chance .* (knows + right[ : , j] * (c[j] / (1 - c[j])));
      } else {
        chance = chance .* knows;
      }
    }
    target += sum(log(chance));
  }
  target += dot_product(answers, log1m(c));
}
generated quantities {
  matrix[D, D] correlation = identity_matrix(D);
  if (!paper) {
    correlation = L * L';
  }
}
