from .driver import search as search
from .exact.proofs import Proof as Proof
from .exact.proofs import load_proof as load_proof
from .result import SearchInterrupted as SearchInterrupted
from .result import SearchResult as SearchResult
from .result import SearchStatus as SearchStatus
