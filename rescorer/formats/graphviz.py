"""A lattice as a Graphviz drawing: `dot -Tsvg lattice.dot -o lattice.svg`."""

from collections.abc import Iterable

from rescorer.files import PathArg
from rescorer.formats.output import text_output
from rescorer.lattice.graph import Lattice

_MOST_FEATURES_SHOWN = 2
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"} | dict.fromkeys(map(chr, range(32)), " "))


def write_graphviz(lattice: Lattice, path: PathArg, highlight: Iterable[int] = ()) -> None:
    """Label arcs with their words and first features; a tooltip has all. `highlight` takes a path's `arcs`."""
    chosen = set(highlight)
    with text_output(path) as write:
        write("digraph lattice {\n  rankdir=LR;\n  node [shape=circle, fontsize=9, width=0.3, margin=0];\n")
        write(f'  edge [fontname="Helvetica", fontsize=11];\n  {lattice.node_count - 1} [shape=doublecircle];\n')
        for arc, word in enumerate(lattice.words):
            values = list(zip(lattice.feature_names, lattice.features[arc], strict=True))
            shown = " / ".join(f"{value:.3g}" for _, value in values[:_MOST_FEATURES_SHOWN])
            label = (word or "ε").translate(_ESCAPES) + (f"\\n{shown}" if shown else "")
            tooltip = ", ".join(f"{name} {value:.4g}" for name, value in values).translate(_ESCAPES)
            style = ', color="#1a5fb4", fontcolor="#1a5fb4", penwidth=2.5, weight=10' if arc in chosen else ""
            write(
                f'  {lattice.starts[arc]} -> {lattice.ends[arc]} [label="{label}", labeltooltip="{tooltip}"{style}];\n'
            )
        write("}\n")
