"""Certificates and lattice searches, written straight on python-flint."""

import heapq
import math

from flint import arb, ctx, fmpz_mat


def squared_norm(t):
    g = t.sin() / t
    return (1 + 2 * g + (1 + g * t.cos()) / 2) / (1 + g) ** 2


def slope(t, x):
    sine, cosine = t.sin_cos()
    z, dz = 1 + sine / t, (cosine - sine / t) / t
    sine, cosine = (t * x / 2).sin_cos()
    return abs(x * sine + dz / z * cosine) / (2 * z).sqrt()


def ceiling(function, box):
    top = float(function(*(arb((a + b) / 2, (b - a) / 2) for a, b in box)).upper())
    return math.inf if math.isnan(top) else top


def halves(box):
    i = max(range(len(box)), key=lambda i: box[i][1] - box[i][0])
    a, b = box[i]
    sides = (a, (a + b) / 2), ((a + b) / 2, b)
    return [(*box[:i], side, *box[i + 1 :]) for side in sides]


def bounded(function, bound, box):
    """Halve each box until the bound is seen to hold on it."""
    boxes = [box]
    while boxes:
        if ceiling(function, box := boxes.pop()) > bound:
            boxes += halves(box)


def supremum(function, box, width):
    """Halve the highest box, until its middle is within ``width`` of its ceiling."""
    heap = [(-math.inf, box)]
    while True:
        depth, box = heapq.heappop(heap)
        if -depth - function(*(arb((a + b) / 2) for a, b in box)) < width:
            return -depth
        for half in halves(box):
            heapq.heappush(heap, (-ceiling(function, half), half))


def peak(balls, bits):
    """The textbook lattice, reduced anew at each scale until it yields a peak."""
    n, weight = len(balls), 2**24
    scale = weight * 7**n  # about where the first peak lies
    with ctx.workprec(bits):
        while True:
            turns = [(b / (2 * arb.pi()) * scale).floor().unique_fmpz() for b in balls]
            wraps = [[0] * (i + 1) + [scale] + [0] * (n - 1 - i) for i in range(n)]
            for row in fmpz_mat([[weight, *turns], *wraps]).lll().tolist():
                place = abs(int(row[0])) // weight
                if place and all((place * b).cos() > 0.9 for b in balls):
                    return place
            scale <<= min(n, 16)
