"""Token sequences merged where they begin alike, so that a shared prefix is computed once."""

from collections.abc import Iterable


class TokenTrie:
    """Nodes in the order of their making, so a parent precedes its children. A root's parent is -1."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.parents: list[int] = []
        self.depths: list[int] = []
        self._children: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, tokens: Iterable[int]) -> list[int]:
        """The node of each token."""
        path, parent = [], -1
        for depth, token in enumerate(tokens):
            node = self._children.setdefault((parent, token), len(self.tokens))
            if node == len(self.tokens):
                self.tokens.append(token)
                self.parents.append(parent)
                self.depths.append(depth)
            path.append(node)
            parent = node
        return path
