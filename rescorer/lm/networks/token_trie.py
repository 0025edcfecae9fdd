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

    def __contains__(self, tokens: Iterable[int]) -> bool:
        node = -1
        return all((node := self._children.get((node, token), -1)) >= 0 for token in tokens)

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
