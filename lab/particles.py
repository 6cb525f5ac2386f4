"""Given. The physics agent's first two tools. Values are the Particle Data Group's, rounded."""

import math
import re
from typing import Any

from tools import tool_spec

PARTICLES: dict[str, dict[str, Any]] = {
    "electron": {"mass_gev": 0.000511, "charge": -1, "lifetime_s": "stable"},
    "muon": {"mass_gev": 0.10566, "charge": -1, "lifetime_s": 2.197e-6},
    "tau": {"mass_gev": 1.7769, "charge": -1, "lifetime_s": 2.903e-13},
    "photon": {"mass_gev": 0.0, "charge": 0, "lifetime_s": "stable"},
    "proton": {"mass_gev": 0.93827, "charge": 1, "lifetime_s": "stable"},
    "neutron": {"mass_gev": 0.93957, "charge": 0, "lifetime_s": 878.4},
    "pi+": {"mass_gev": 0.13957, "charge": 1, "lifetime_s": 2.603e-8},
    "pi0": {"mass_gev": 0.13498, "charge": 0, "lifetime_s": 8.43e-17},
    "K+": {"mass_gev": 0.49368, "charge": 1, "lifetime_s": 1.238e-8},
    "J/psi": {"mass_gev": 3.0969, "charge": 0, "width_gev": 9.26e-5},
    "Upsilon": {"mass_gev": 9.4604, "charge": 0, "width_gev": 5.4e-5},
    "W": {"mass_gev": 80.369, "charge": 1, "width_gev": 2.1},
    "Z": {"mass_gev": 91.188, "charge": 0, "width_gev": 2.495},
    "Higgs": {"mass_gev": 125.2, "charge": 0, "width_gev": 0.0037},
    "top": {"mass_gev": 172.6, "charge": "2/3", "width_gev": 1.42},
}
# "tauon" is left out on purpose: the transcript of that name shows a model recovering from an error.
ALIASES = {
    "electron": ("e", "e-"),
    "muon": ("mu", "mu-", "μ"),
    "tau": ("tau-", "τ"),
    "photon": ("gamma", "γ"),
    "proton": ("p",),
    "neutron": ("n",),
    "pi+": ("pion", "charged pion", "pi plus", "π+"),
    "pi0": ("neutral pion", "pi zero", "π0"),
    "K+": ("kaon", "charged kaon", "k plus"),
    "J/psi": ("j-psi", "j/ψ", "J/psi(1S)"),
    "Upsilon": ("Upsilon(1S)", "Υ"),
    "W": ("W+",),
    "Z": ("Z0",),
    "Higgs": ("H",),
    "top": ("t",),
}


def pdg_lookup(name: str) -> dict[str, Any]:
    for known, properties in PARTICLES.items():
        if _bare(name) in map(_bare, (known, *ALIASES[known])):
            return {"name": known, **properties}
    return {"error": f"Unknown particle {name!r}. The known ones are: {', '.join(PARTICLES)}."}


def invariant_mass(
    pt1: float, eta1: float, phi1: float, m1: float, pt2: float, eta2: float, phi2: float, m2: float
) -> str:
    if min(pt1, m1, pt2, m2) < 0 or max(abs(eta1), abs(eta2)) > 10:
        raise ValueError("pT and mass cannot be negative, and eta must be between -10 and 10.")
    first, second = _four_momentum(pt1, eta1, phi1, m1), _four_momentum(pt2, eta2, phi2, m2)
    energy, *momentum = (a + b for a, b in zip(first, second, strict=True))
    squared = energy**2 - math.hypot(*momentum) ** 2
    return f"{math.sqrt(max(squared, 0)):.3f} GeV"  # rounding can take a massless pair just below 0


def _four_momentum(pt: float, eta: float, phi: float, mass: float) -> tuple[float, float, float, float]:
    momentum = pt * math.cos(phi), pt * math.sin(phi), pt * math.sinh(eta)
    return math.hypot(mass, *momentum), *momentum


def _bare(name: str) -> str:
    return re.sub(r"boson|quark|meson|lepton|[\s_/]", "", name.casefold())


_KINEMATICS = {
    "pt": "Transverse momentum of particle {}, in GeV.",
    "eta": "Pseudorapidity of particle {}.",
    "phi": "Azimuth of particle {}, in radians.",
    "m": "Mass of particle {}, in GeV.",
}
LOOKUP_SPEC = tool_spec(
    "pdg_lookup",
    "Get a particle's mass in GeV, its charge, and its lifetime or width.",
    {"name": {"type": "string", "description": "For example muon, J/psi or Z."}},
)
MASS_SPEC = tool_spec(
    "invariant_mass",
    "Work out the invariant mass of two particles.",
    {
        f"{name}{number}": {"type": "number", "description": description.format(number)}
        for number in (1, 2)
        for name, description in _KINEMATICS.items()
    },
)
