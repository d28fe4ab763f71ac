"""The graph on which the judge tests the walks."""

import kit


def small_world(draw, nodes, reach=4):
    """A ring with chords, and the chords that were held out. The ring stays whole, so the graph is connected."""
    ring, edges, held_out = draw.shuffled(range(nodes)), [], []
    for place in range(nodes):
        for distance in range(1, reach + 1):
            links = held_out if distance > 1 and draw.random() < 0.25 else edges
            links.append((ring[place], ring[(place + distance) % nodes]))
    return edges, held_out


_draw = kit.Stream("graph")
LETTERS, WALKS, LENGTH = "abcdefghijklmnopqrstuvwxyz", 2, 16
P, Q = _draw.uniform(0.25, 0.5), _draw.uniform(2, 4)
EDGES = [(LETTERS[a], LETTERS[b]) for a, b in small_world(_draw, len(LETTERS))[0]]
