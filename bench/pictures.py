"""Draws the picture in docs/reduction.md: `python -m bench.pictures`."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits, load_iris, make_swiss_roll

import graphlace as gl


def main() -> None:
    panels = {
        "Iris": (*load_iris(return_X_y=True), {}, "tab10"),
        "Digits": (*load_digits(return_X_y=True), {}, "tab10"),
        'Swiss roll, layout="stress"': (
            *make_swiss_roll(2000, random_state=0),
            {"layout": "stress"},
            "viridis",
        ),
    }
    figure, axes = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
    for ax, (title, (X, colours, options, palette)) in zip(axes, panels.items(), strict=True):
        Y = gl.GraphReducer(random_state=0, **options).fit_transform(X)
        ax.scatter(*Y.T, c=colours, s=6, cmap=palette, vmax=max(9, colours.max()))
        ax.set(title=title, xticks=[], yticks=[], aspect="equal", adjustable="datalim")
    figure.savefig("docs/reduction.png", dpi=80)


if __name__ == "__main__":
    main()
