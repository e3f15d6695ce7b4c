"""Decode one plate, or many."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeAlias, Union

from numpy.typing import ArrayLike

import designkit as dk
from designkit.design_like import DesignLike
from designkit.seeds import Seed
from recover.decoding.decoder import Decoder
from recover.decoding.distance import CertificateLike
from recover.decoding.observations import Retests
from recover.decoding.result import Decoding
from recover.decoding.stated import SamplePriors
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.errors import InputError

ByRow: TypeAlias = ArrayLike | Mapping[str, float | None]
"""A value for each row: in the design's order, or by label."""
Counts: TypeAlias = Union[ByRow, "dk.Results"]  # noqa: UP007 (a quoted name takes no |)


def decode(
    design: DesignLike,
    counts: Counts | None = None,
    components: int = 1,
    sparsity: int | None = None,
    errors: float | None = None,
    prove: bool = True,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    *,
    ct: ByRow | None = None,
    cutoff: float | None = None,
    costs: ArrayLike | None = None,
    rows: ArrayLike | None = None,
    retests: Retests = (),
    prevalence: float | None = None,
    priors: SamplePriors | None = None,
    false_positive: float | None = None,
    false_negative: float | None = None,
    loss: str = "wrong-rows",
    engine: str = "auto",
    certificate: CertificateLike | None = None,
    seed: Seed = 0,
    progress: Progress | None = None,
) -> Decoding:
    """Call each sample positive, negative or unresolved, or find the hidden sets behind counts.

    Nothing has to be guessed: what is left out is estimated from the results. ``sparsity`` and
    ``errors`` ask for an exact answer too, with a proof or a rival.

    Parameters
    ----------
    design
        A design, a matrix with pools as rows, or a catalog name.
    counts
        For each row, how many of the sets meet it, with NaN or None where missing. Or a mapping
        from row labels, or the ``Results`` of ``designkit.load_results``, with their Ct values.
    components, sparsity
        The number of hidden sets, and the most columns in each. Several sets need a sparsity.
    errors
        Every family with at most this many wrong results is a rival, and the calls come from all
        such of any size. By default only ties with the best are rivals.
    prove
        If false, stop once the heuristic search settles. An exact status is then ``unproved``.
    time_limit
        Seconds for the exact answer, and as many again for the calls. None means no limit.
    ct, cutoff
        In place of counts, each row's Ct: infinity for no amplification, NaN where missing. From
        ``cutoff`` on, a Ct is negative.
    costs
        In place of counts, a table with the cost of each count from 0 to ``components`` in each
        row, such as negative log-likelihoods. Probabilities use only which count is cheapest.
    rows
        The position or label of each result's row. A replicate repeats a row.
    retests
        Further pools and their results, as in ``[((3, 7), 1), (5, 0)]``. Beside Ct values, a
        result may be a Ct.
    prevalence, priors
        The share of samples expected to be positive; and a prior for each sample, by position or
        label. Samples left out of ``priors`` take the prevalence.
    false_positive, false_negative
        The chance that a negative pool, and that a positive one, reads wrong. Like the prevalence
        they are used unless the results contradict them. Both together, without ``errors``, also
        weigh the wrong rows of an exact answer.
    loss
        "wrong-rows", or "absolute" to add up how far off the counts are.
    engine
        What proves an exact answer: "auto", "search", "ilp", or a slow reference: "plain-ilp" or
        "enumeration".
    certificate
        A certificate of the design's distance, or its file.
    seed
        Seeds the annealing and the sampling.
    progress
        Called now and then with the seconds used and allowed.

    Returns
    -------
    Decoding

    Raises
    ------
    InputError
        If a result, a label or a parameter does not fit. The message names it.

    Examples
    --------
    >>> import designkit as dk, recover
    >>> design = dk.generate(dk.CoverFree(t=2, margin=3), n=50)
    >>> results = design.to_numpy()[:, [7, 31]].max(axis=1)
    >>> found = recover.decode(design, results)
    >>> print(found.status, found.certain, found.calls[7], found.probabilities[7].round(3))
    confident (7, 31) positive 1.0
    """
    deadline = Deadline(time_limit)
    decoder = Decoder(
        design,
        components,
        sparsity,
        errors,
        prove,
        time_limit,
        prevalence=prevalence,
        priors=priors,
        false_positive=false_positive,
        false_negative=false_negative,
        loss=loss,
        engine=engine,
        certificate=certificate,
        seed=seed,
    )
    observed = decoder.observe(counts, rows, costs, ct, cutoff, retests)
    return decoder.decode(observed, deadline, progress)


def decode_many(
    design: DesignLike,
    counts: Iterable[Counts],
    components: int = 1,
    sparsity: int | None = None,
    errors: float | None = None,
    prove: bool = True,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    *,
    rows: ArrayLike | None = None,
    prevalence: float | None = None,
    priors: SamplePriors | None = None,
    false_positive: float | None = None,
    false_negative: float | None = None,
    loss: str = "wrong-rows",
    engine: str = "auto",
    certificate: CertificateLike | None = None,
    seed: Seed = 0,
    progress: Progress | None = None,
) -> list[Decoding]:
    """Decode many plates of one design.

    All are checked before any is decoded, and the design's distance is verified at most once.

    Parameters
    ----------
    counts
        One vector, mapping or ``Results`` a plate. The lines of a DataFrame are matched to the
        design's rows by its headings, if those are text.
    time_limit
        Holds for each plate.
    progress
        Called with the plates done, and the plates in all.
    design, components, sparsity, errors, prove, rows, prevalence, priors
        As for ``decode``.
    false_positive, false_negative, loss, engine, certificate, seed
        As for ``decode``.

    Returns
    -------
    list of Decoding

    Raises
    ------
    InputError
        As ``decode`` does, with the plate named.

    Examples
    --------
    >>> import recover
    >>> plates = recover.decode_many([[1, 0], [0, 1]], [[1, 0], [0, 0]], sparsity=1)
    >>> [plate.supports for plate in plates]
    [((0,),), ((),)]
    """
    decoder = Decoder(
        design,
        components,
        sparsity,
        errors,
        prove,
        time_limit,
        prevalence=prevalence,
        priors=priors,
        false_positive=false_positive,
        false_negative=false_negative,
        loss=loss,
        engine=engine,
        certificate=certificate,
        seed=seed,
    )
    observed = []
    if hasattr(counts, "iterrows"):
        counts = [line for _, line in counts.iterrows()]
    for number, vector in enumerate(counts):
        try:
            observed.append(decoder.observe(vector, rows))
        except InputError as error:
            raise InputError(f"in vector {number + 1}: {error}") from None
    decodings = []
    for one in observed:
        decodings.append(decoder.decode(one, Deadline(time_limit)))
        if progress:
            progress(len(decodings), len(observed))
    return decodings
