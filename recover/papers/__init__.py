"""The algorithms of two NeurIPS 2021 papers, as steps that can be combined.

[GMP21] is Gandikota, Mazumdar and Pal, "Support recovery of sparse signals from a mixture of linear
measurements". [P21] is Polyanskii, "On learning sparse vectors from mixture of responses".
docs/papers.md lists where the code departs from their text, and why.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
