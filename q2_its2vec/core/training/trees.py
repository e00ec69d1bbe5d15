"""Growing one decision tree on vectors of bytes, in memory that does not depend on the classes.

A tree is an int32 array with a row for each split: ``feature << 8 | threshold``, then where to go
at or below the threshold, then where to go above it. A link is a later row or, if negative,
``~sample``, for one of the leaf's samples. Row 0 is the root.
"""

# In a kernel, np.random is numba's own generator, of which each thread has one.
# ruff: noqa: NPY002

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel

# Sorting by comparing all pairs beats counting 256 levels up to this many samples.
_FEW_SAMPLES = 32
# Scores are rounded to this many parts, so that equal splits tie.
_PARTS = 1 << 20
_WORST = -(1 << 62)


def impurity_terms(total: int, gini: bool) -> np.ndarray:
    """For each count up to the total, its square for Gini, or ``n * log(n)`` for entropy."""
    counts = np.arange(total + 1)
    terms: np.ndarray = np.rint(counts * np.log(counts.clip(1)) * _PARTS).astype(np.int64)
    return counts**2 if gini else terms


@kernel
def grow_tree(
    levels: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    weights: np.ndarray,
    terms: np.ndarray,
    gini: bool,
    max_features: int,
    seed: int,
) -> np.ndarray:
    """Split the samples of positive weight until each leaf is pure or its vectors are identical.

    Each label lies within one of the `groups`. A node that holds several groups parts those.
    """
    np.random.seed(seed)
    samples = np.flatnonzero(weights).astype(np.int32)
    tree = np.zeros((len(samples), 3), np.int32)
    features = np.arange(levels.shape[1])
    counts = np.zeros((max(labels.max(), groups.max()) + 1, 2), np.int32)
    keys = np.empty((2, len(samples)), np.int64)
    places = np.empty(257, np.int32)
    splits = 0
    pending = [(0, len(samples), 0, 1)]
    while pending:
        first, last, parent, side = pending.pop()
        own = samples[first:last]
        feature = threshold = -1
        if _is_mixed(own, labels):
            feature, threshold = _best_split(
                levels,
                groups if _is_mixed(own, groups) else labels,
                weights,
                terms,
                gini,
                own,
                features,
                max_features,
                counts,
                keys,
                places,
            )
        if feature < 0:
            tree[parent, side] = ~_draw(own, weights)
            continue
        tree[parent, side] = splits
        tree[splits, 0] = feature << 8 | threshold
        middle = first + _partition(own, levels, feature, threshold)
        pending.append((middle, last, splits, 2))
        pending.append((first, middle, splits, 1))
        splits += 1
    if splits == 0:
        # A lone leaf is kept as a split with that leaf on both sides.
        tree[0, 2] = tree[0, 1]
    return tree[: max(splits, 1)].copy()


@inlined
def _is_mixed(samples: np.ndarray, labels: np.ndarray) -> bool:
    for sample in samples:  # noqa: SIM110 - numba has no generator expressions
        if labels[sample] != labels[samples[0]]:
            return True
    return False


@inlined
def _draw(samples: np.ndarray, weights: np.ndarray) -> int:
    """One sample by weight, so that identical vectors share the forest's votes fairly."""
    chosen = total = 0
    for sample in samples:
        total += weights[sample]
        if total == weights[sample] or np.random.random() * total < weights[sample]:
            chosen = sample
    return chosen


@inlined
def _partition(samples: np.ndarray, levels: np.ndarray, feature: int, threshold: int) -> int:
    below = 0
    for place, sample in enumerate(samples):
        samples[place] = samples[below]
        samples[below] = sample
        below += levels[sample, feature] <= threshold
    return below


@inlined
def _sort(keys: np.ndarray, size: int, places: np.ndarray) -> None:
    """Order row 0 into row 1 by the level in each key's high bits."""
    if size <= _FEW_SAMPLES:
        for place in range(size):
            rank = 0
            for other in range(size):
                rank += keys[0, other] < keys[0, place]
            keys[1, rank] = keys[0, place]
        return
    places[:] = 0
    for place in range(size):
        places[(keys[0, place] >> 32) + 1] += 1
    for level in range(256):
        places[level + 1] += places[level]
    for place in range(size):
        level = keys[0, place] >> 32
        keys[1, places[level]] = keys[0, place]
        places[level] += 1


@kernel
def _best_split(
    levels: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    terms: np.ndarray,
    gini: bool,
    samples: np.ndarray,
    features: np.ndarray,
    max_features: int,
    counts: np.ndarray,
    keys: np.ndarray,
    places: np.ndarray,
) -> tuple[int, int]:
    """The feature and threshold that leave the least impurity; -1 if all are constant.

    As in scikit-learn, constant features do not count as tried.
    """
    total = summed = 0
    for sample in samples:
        before = counts[labels[sample], 1]
        summed += terms[before + weights[sample]] - terms[before]
        counts[labels[sample], 1] += weights[sample]
        total += weights[sample]
    best_score, best_feature, best_threshold = _WORST, -1, -1
    tried = 0
    for drawn in range(len(features)):
        pick = drawn + int(np.random.random() * (len(features) - drawn))
        feature = features[pick]
        features[pick], features[drawn] = features[drawn], feature
        differences = 0
        for place, sample in enumerate(samples):
            keys[0, place] = np.int64(levels[sample, feature]) << 32 | sample
            differences |= keys[0, place] ^ keys[0, 0]
        if differences >> 32:
            _sort(keys, len(samples), places)
            score, threshold = _sweep(
                keys[1, : len(samples)], labels, weights, terms, gini, counts, total, summed
            )
            if score > best_score:
                best_score, best_feature, best_threshold = score, feature, threshold
            tried += 1
            if tried == max_features:
                break
    for sample in samples:
        counts[labels[sample], 1] = 0
    return best_feature, best_threshold


@inlined
def _sweep(
    keys: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    terms: np.ndarray,
    gini: bool,
    counts: np.ndarray,
    total: int,
    summed: int,
) -> tuple[int, int]:
    """Move sorted samples to the left one by one.

    Among equal scores by entropy the widest gap wins; by Gini the first, as in scikit-learn.
    `counts` holds each label's weight on the left and in all. Impurity needs only each side's sum
    of their terms, which a move updates in constant time.
    """
    best_score, best_threshold = _WORST, -1
    moved, on_left, on_right = 0, 0, summed
    for place in range(len(keys) - 1):
        level, sample = keys[place] >> 32, keys[place] & 0xFFFFFFFF
        label, weight = labels[sample], weights[sample]
        left, right = counts[label, 0], counts[label, 1] - counts[label, 0]
        on_left += terms[left + weight] - terms[left]
        on_right += terms[right - weight] - terms[right]
        counts[label, 0] += weight
        moved += weight
        gap = (keys[place + 1] >> 32) - level
        if gini:
            purity = int((on_left / moved + on_right / (total - moved)) * _PARTS)
        else:
            purity = on_left + on_right - terms[moved] - terms[total - moved]
        score = purity * 256 + (0 if gini else gap)
        if gap and score > best_score:
            best_score, best_threshold = score, level + (gap - 1) // 2
    for key in keys:
        counts[labels[key & 0xFFFFFFFF], 0] = 0
    return best_score, best_threshold
