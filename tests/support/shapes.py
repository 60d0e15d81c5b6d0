"""Series of the shapes that memory and flash take, in MiB over a time from 0 to 1."""

import math
import random

from ctbench.formats.measuring import trend

LEAST = 0.25


def noise(rng):
    sigma = rng.choice([0.01, 0.1, 1])
    return lambda _: rng.gauss(0, sigma)


def passing_processes(rng):
    return lambda _: rng.gauss(0, 0.02) + (5 if rng.random() < 0.2 else 0)


def go_heap(rng):
    period, phase = rng.choice([1 / 180, 1 / 63, 1 / 64, 1 / 30]), rng.random()
    return lambda time: 8 * ((time / period + phase) % 1) + rng.gauss(0, 0.1)


def step(rng):
    when = rng.random()
    return lambda time: (4 if time > when else 0) + rng.gauss(0, 0.03)


def cache(rng):
    """It fills ever more slowly, and is from two thirds to wholly full at the end."""
    constant = rng.uniform(0.02, 1)
    return lambda time: 20 * (1 - math.exp(-time / constant)) + rng.gauss(0, 0.03)


def capped(rng):
    full = rng.uniform(0.05, 0.93)
    return lambda time: 20 * min(time, full) + rng.gauss(0, 0.01)


def rotated_log(rng):
    """By its own program, which keeps some files. It first drops one before the time is up."""
    files = rng.choice([1, 2, 3, 5])
    period = rng.uniform(0.05, 0.93) / files
    return lambda time: min(time / period, files - 1 + time / period % 1)


def wander(rng):
    """A level that is drawn back, but slowly, as the kernel's slabs are."""
    level = 0

    def now(_):
        nonlocal level
        level = 0.9 * level + rng.gauss(0, 0.1)
        return level

    return now


WITHOUT_LEAK = (noise, passing_processes, go_heap, step, cache, capped, rotated_log, wander)


def fitted(shape, seed, leak=0, samples=64):
    """At the uneven times of a soak."""
    level = shape(rng := random.Random(seed))
    times = [(n + rng.random()) / samples for n in range(samples)]
    return trend.fit(times, [100 + level(time) + leak * time for time in times], LEAST)
