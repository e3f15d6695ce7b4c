"""Proofs that no design has a size, as users keep, check and export them."""

from designkit.exporting import export_refutations
from designkit.files import PathLike, atomic_write, opening
from designkit.searching.exact import sat
from designkit.searching.exact.cubes import survey
from designkit.workers import workers
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.errors import GaveUp, InputError, OutOfTime
from verifiers.nonexistence import proofs
from verifiers.nonexistence.proofs import Nonexistence
from verifiers.verdict import Status


class Proof(Nonexistence, frozen=True, kw_only=True):
    """No design with ``columns`` columns and at most ``rows`` rows satisfies ``claim``.

    Attributes
    ----------
    claim : Claim
    rows, columns : int
    evidence : {"bound", "drat", "tree", "re-run"}
        A theorem, a SAT solver's proofs, a tree of partial designs, or the hash of a tree that was
        too large to keep.
    refutations, trees : list
        The evidence for each case, as docs/classification.md describes it.
    format, version
        Those of its file.

    Examples
    --------
    >>> import designkit as dk
    >>> proof = dk.search(dk.CoverFree(t=2), n=13, m=9, method="exact").proof
    >>> print(proof.evidence, proof.check())
    bound holds
    """

    def __repr__(self) -> str:
        return f"<Proof: no {self.claim} of {self.rows} x {self.columns}>"

    def check(
        self, time_limit: float | None = DEFAULT_TIME_LIMIT, progress: Progress | None = None
    ) -> Status:
        """Replay the evidence against cases that are built anew from the claim and the size.

        Parameters
        ----------
        time_limit : float or None
            Seconds.
        progress : callable, optional
            Called with the cubes done and in all, during a re-run.

        Returns
        -------
        Status
            "holds", "fails" if this is no proof, or "undecided" if time ran out.
        """
        deadline = Deadline(time_limit)
        if self.evidence != "re-run":
            return super().check(time_limit)
        try:
            with workers(None, None, brief=True) as pool:
                for case, tree in proofs.tree_cases(self):
                    again = survey(
                        case,
                        deadline,
                        first_only=True,
                        cuts=tree.cuts,
                        pool=pool,
                        progress=progress,
                    )
                    if not (again.designs or again.is_complete):
                        return Status.UNDECIDED
                    if again.designs or again.as_proof().sha256 != tree.sha256:
                        return Status.FAILS
        except (OutOfTime, GaveUp):
            return Status.UNDECIDED
        except InputError:
            return Status.FAILS
        return Status.HOLDS

    def export(
        self,
        folder: PathLike,
        notation: str = "drat",
        time_limit: float | None = DEFAULT_TIME_LIMIT,
    ) -> None:
        """Write 1.cnf, 1.drat and so on, for outside proof checkers.

        Those read only SAT proofs. For other evidence, a SAT solver must first settle the size.

        Parameters
        ----------
        folder : path
            A new or empty folder.
        notation : {"drat", "lrat"}
            The proofs' format.
        time_limit : float or None
            Seconds for the solver.

        Raises
        ------
        InputError
            If the proof is damaged, the solver does not finish, or the folder cannot be written.
        """
        try:
            proof = self if self.refutations else self._by_sat(Deadline(time_limit))
            export_refutations(proofs.formulas(proof, Deadline()), folder, notation)
        except (OutOfTime, GaveUp) as limit:
            cause = str(limit) or "SAT did not settle this size in time"
            raise InputError(f"cannot export: {cause}") from None

    def _by_sat(self, deadline: Deadline) -> "Proof":
        if not isinstance(answer := sat.solve(self.claim, self.rows, self.columns, deadline), list):
            raise InputError("this is no proof: such a design exists")
        return Proof(claim=self.claim, rows=self.rows, columns=self.columns, refutations=answer)

    def save(self, path: PathLike, force: bool = False) -> None:
        """Write the proof to a file, which must be new unless ``force``."""
        with atomic_write(path, force) as stream:
            stream.write(self.to_text().encode())


def load_proof(path: PathLike) -> Proof:
    """Read a proof. It is not checked until ``check()`` is called.

    Parameters
    ----------
    path : path
        A file from ``Proof.save`` or ``search --proof``.

    Returns
    -------
    Proof

    Raises
    ------
    InputError
        If the file cannot be read, or holds no proof.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.searching.load_proof(dk.catalog.find("cff-t2-10x13").proof_path)
    <Proof: no cff t=2 r=1 margin=1 of 9 x 13>
    """
    with opening(path) as file:
        return Proof.from_text(file.read_text("utf-8-sig", "replace"))
