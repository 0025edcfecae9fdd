"""Repair speech-recognition output and spelling in context."""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi, which type checkers and editors read too.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
