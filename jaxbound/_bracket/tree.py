"""Binary trees over the symbols, in which equal subtrees are one node."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxbound._core.laws.model import CountLaw
from jaxbound._core.numerics import Counts, Floats

# From the sizes of the subtrees so far: the places of left children, right ones, and the others.
Pairing = Callable[[Floats], tuple[Counts, Counts, Counts]]


class Tree(NamedTuple):
    """The law's kinds are the first nodes, and the root is the last.

    Attributes:
        rounds: Some nodes, and their left and right children, which are leaves or earlier nodes.
        rest: N − mean, summed from the other symbols.
    """

    rounds: list[tuple[Counts, Counts, Counts]]
    copies: Counts
    mean: Floats
    rest: Floats


def smallest_first(sizes: Floats) -> tuple[Counts, Counts, Counts]:
    """Join subtrees of like size, as Huffman does. That keeps convolutions short."""
    order = np.argsort(sizes, kind="stable")
    joined = 2 * max(int(np.sum(sizes <= 4 * sizes[order[0]])) // 2, 1)
    return order[0:joined:2], order[1:joined:2], order[joined:]


def interleaved(sizes: Floats) -> tuple[Counts, Counts, Counts]:
    """End with the even symbols against the odd ones, which have about as many outcomes."""
    half = 1 << ((sizes.size - 1).bit_length() - 1)
    left = np.arange(sizes.size - half)
    return left, left + half, np.arange(left.size, half)


def build_tree(law: CountLaw, pairing: Pairing) -> Tree:
    rounds, tops = [], law.symbols
    copies, mean, size = law.copies, law.mean, law.mean + 1
    while tops.size > 1:
        left, right, others = (tops[places] for places in pairing(size[tops]))
        known = mean.size
        codes = left * known + right
        pairs, which, times = np.unique(codes, return_inverse=True, return_counts=True)
        left, right = np.divmod(pairs, known)
        rounds.append((known + np.arange(pairs.size), left, right))
        tops = np.concatenate([known + which, others])
        copies = np.concatenate([copies, times])
        mean, size = (np.concatenate([each, each[left] + each[right]]) for each in (mean, size))

    rest = np.zeros_like(mean)
    for nodes, left, right in reversed(rounds):
        rest[left], rest[right] = rest[nodes] + mean[right], rest[nodes] + mean[left]
    return Tree(rounds, copies, mean, rest)


def subtree(tree: Tree, top: int) -> tuple[Tree, Counts]:
    """Return one copy of an inner node and all below it, and their places in the whole tree."""
    copies = np.zeros_like(tree.copies)
    copies[top] = 1
    for nodes, left, right in reversed(tree.rounds):
        for children in (left, right):
            np.add.at(copies, children, copies[nodes])
    kept, place = np.flatnonzero(copies), np.cumsum(copies > 0) - 1
    rounds = [
        (place[nodes[used]], place[left[used]], place[right[used]])
        for nodes, left, right in tree.rounds
        if (used := copies[nodes] > 0).any()
    ]
    return Tree(rounds, copies[kept], tree.mean[kept], tree.rest[kept]), kept
