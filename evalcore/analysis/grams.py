"""Runs of bytes that texts share, counted over a whole training set in linear time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

_BATCH_BYTES = 1_000_000
_SEARCH_GRAM = 8
_RAREST = 64
_TEMPLATE_GRAM = 14
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def nearest(queries: list[bytes], texts: list[bytes], count: int) -> list[list[int]]:
    """For each query, the places of the texts that hold most of its rarest runs."""
    known = _known(queries, _SEARCH_GRAM)
    holders = _holders(texts, known, _SEARCH_GRAM)
    wanted = sparse.vstack(list(_occurrences(queries, known, _SEARCH_GRAM)), format="csr")
    for row in range(len(queries)):
        span = slice(*wanted.indptr[row : row + 2])
        held_by = holders[wanted.indices[span]]
        weights = np.where(held_by > 0, 1 / np.sqrt(held_by + 1), 0)
        weights[np.argsort(-weights, kind="stable")[_RAREST:]] = 0
        wanted.data[span] = weights
    wanted.eliminate_zeros()
    best: list[list[tuple[float, int]]] = [[] for _ in queries]
    offset = 0
    for batch in _occurrences(texts, known, _SEARCH_GRAM):
        shared = (wanted @ batch.T).tocsr()
        for row, found in enumerate(best):
            span = slice(*shared.indptr[row : row + 2])
            scores, places = shared.data[span], shared.indices[span]
            top = np.argpartition(-scores, count)[:count] if len(scores) > count else slice(None)
            found += zip((-scores[top]).tolist(), (places[top] + offset).tolist(), strict=True)
            best[row] = sorted(found)[:count]
        offset += batch.shape[0]
    return [[place for _, place in found] for found in best]


def own_bytes(chosen: list[bytes], texts: list[bytes], common: int) -> dict[bytes, NDArray[np.bool_]]:
    """For each chosen text, which of its bytes lie in no run that `common` or more of `texts` hold."""
    known = _known(chosen, _TEMPLATE_GRAM)
    is_common = _holders(texts, known, _TEMPLATE_GRAM) >= common
    own = {}
    for text in chosen:
        own[text] = np.ones(len(text), bool)
        if len(text) >= _TEMPLATE_GRAM:
            starts = is_common[known.get_indexer(_grams([text], _TEMPLATE_GRAM)[0])]
            own[text] = np.convolve(starts, np.ones(_TEMPLATE_GRAM)) == 0
    return own


def _grams(texts: list[bytes], size: int) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """A hash of each run of `size` bytes (8 to 16), and the place of the text that it is in."""
    joined = b"".join(texts)
    # Overlapping views of eight bytes each, so that two of them cover a run.
    words = np.ndarray(len(joined) + 8, np.uint64, joined + bytes(16), strides=(1,))
    hashes = words[: len(joined)] * _ODD_MULTIPLIER + words[size - 8 : size - 8 + len(joined)]
    lengths = np.array([len(text) for text in texts], np.intp)
    owners = np.repeat(np.arange(len(texts)), lengths)
    whole = np.arange(len(joined)) + size <= np.cumsum(lengths)[owners]
    return hashes[whole], owners[whole]


def _batches(texts: list[bytes]) -> Iterator[list[bytes]]:
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text) + 100  # A text's place in a product costs memory too, however short it is.
        if size >= _BATCH_BYTES or end == len(texts):
            yield texts[start:end]
            start, size = end, 0


def _known(texts: list[bytes], size: int) -> pd.Index:
    return pd.Index(np.concatenate([pd.unique(_grams(part, size)[0]) for part in _batches(texts)])).unique()


def _occurrences(texts: list[bytes], known: pd.Index, size: int) -> Iterator[sparse.csr_array]:
    """In batches of rows, a matrix of texts by known runs, with 1 where the text holds the run."""
    for batch in _batches(texts):
        hashes, owners = _grams(batch, size)
        places = known.get_indexer(hashes)
        hit = places >= 0
        matrix = sparse.csr_array(
            (np.ones(hit.sum()), (owners[hit], places[hit])), shape=(len(batch), len(known))
        )
        matrix.data[:] = 1
        yield matrix


def _holders(texts: list[bytes], known: pd.Index, size: int) -> NDArray[np.intp]:
    counts = np.zeros(len(known), np.intp)
    for batch in _occurrences(texts, known, size):
        counts += np.bincount(batch.indices, minlength=len(known))
    return counts
