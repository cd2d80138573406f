"""The explorers and the workbench. Each is one call that returns its widget."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
