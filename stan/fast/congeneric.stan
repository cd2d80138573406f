// One factor for continuous scores, with the factor integrated out. Each item
// has mean 0 and SD 1 in the sample. docs/methods.md derives each step.
data {
  int<lower=3> J; // items
  int<lower=1> R; // rows that have the sums of products of all the people's
  matrix[R, J] x; // 0 where missing
  matrix[R, J] seen; // 1 where not
  vector[R] ones; // what a column of ones became in these rows
  vector[R] count; // people for whom the row's determinant counts
  vector[J] answers;
}
parameters {
  vector[J] location;
  vector[J] loading;
  vector<lower=0>[J] error;
}
model {
  location ~ normal(0, 2);
  loading ~ std_normal();
  error ~ gamma(2, 1);
  
  vector[J] variance = square(error);
  vector[J] pull = loading ./ variance;
  vector[R] precision = 1 + seen * (loading .* pull); // of a person's factor
  vector[R] evidence = x * pull - ones .* (seen * (location .* pull));
  target += sum(square(evidence) ./ precision - count .* log(precision)) / 2;
  target += -dot_product(answers, log(variance) + (1 + square(location)) ./ variance)
            / 2;
}
