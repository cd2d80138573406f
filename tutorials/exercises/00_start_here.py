from stan_irt_tutor.course import Choice, Number, Stan

difficulty = Number(
    answer=-0.29,
    tolerance=0.03,
    hints=("Difficulty is called `b`.", "Look in the row Q3 and the column `b`. Keep the sign."),
    why="Someone 0.29 SDs below the average has an even chance on Q3.",
    mistakes={
        0.29: "Keep the minus sign. It says that the item is easier than average.",
        0.49: "That is `a`, the discrimination. Difficulty is `b`.",
    },
)

interval = Choice(
    answer="b",
    hints=(
        "Where does Q1's curve cross one half, and how many people are that far down?",
        "92% of these people got Q1 right.",
    ),
    why="Q1's difficulty lies about 3 SDs below the mean, where there is almost nobody. The model "
    "has to extend the curve beyond the data, and the wide interval says so.",
    mistakes={
        "a": "No response is missing: all 1,000 people answered every item.",
        "c": "The computation passed its checks. The width is real uncertainty about the item.",
    },
)

first_stan = Stan(
    answer="""
parameters {
  real theta;
}
model {
  theta ~ normal(0, 1);
}""",
    hints=("`normal` takes the mean first, and then the SD.", "The mean is 0 and the SD is 1."),
    why="Read `~` as 'is distributed as'. This line sets the scale of ability in every model to "
    "come.",
    symptoms={r"\(1, *0\)": "The mean comes first, and then the SD."},
    mistakes={("normal(0, 1)", "normal(1, 1)"): "The mean comes first, and it should be 0."},
)
