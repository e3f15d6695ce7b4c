"""Certified designs: those that ship with designkit, and those in a user's own folder."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
