"""Compile, simulate, verify and profile networks for Arm Ethos-U NPUs.

Keyword options are the command's, with underscores: ``accelerator_config="ethos-u55-128"``.
"""

from ._interpreter import Interpreter, SignatureRunner
from ._library import CheckError, Error, RequestError, library
from ._model import Model, compile, load, profile, verify
from ._reports import Profile, Report, Verification

__version__: str = library.npusim_version().decode()
__all__ = [
    "CheckError",
    "Error",
    "Interpreter",
    "Model",
    "Profile",
    "Report",
    "RequestError",
    "SignatureRunner",
    "Verification",
    "compile",
    "load",
    "profile",
    "verify",
]
