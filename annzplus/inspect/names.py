"""What a column's name says about it."""

import re
from functools import cache
from typing import NamedTuple

from annzplus.catalogue.measurements import Kind

# In order of wavelength.
_IN_ORDER = "fuv|nuv|u|b|bp|g|v|r|rp|i|z|y|j|h|k|ks|w1|ch1|ch2|w2|ch3|ch4|w3|w4"
FILTERS = _IN_ORDER.split("|")
_FILTER = re.compile(rf"{_IN_ORDER}|f\d{{3,4}}(w|m|n|lp)2?|(nb|ia|ib|j0)\d+|vis|irac[1-4]")
# In order of how good their colours are.
_WAYS = (
    "dered|gaap|model|cmodel|auto|kron|petro|sersic|total|best|aper|isocor|iso|psf|fiber|dev|exp"
)
APERTURES = _WAYS.split("|")
_APERTURE = re.compile(rf"(?:^|(?<=[^a-z]))({_WAYS})(\dp\d|\d*)")
_ERROR_WORDS = r"uncertainty|errors?|errs?|ivar|invvar|sigma|stddev"
_ERROR = re.compile(rf"{_ERROR_WORDS}|sig(?=mpro|_|$)|unc(?![a-z])|^e(?=_|\d+$)|_e$")
_MARK = re.compile(rf"(?=({_ERROR_WORDS}|sig|unc|rms|std|e|^d|^s))")
_KINDS: dict[Kind, re.Pattern[str]] = {
    "flux": re.compile(r"flux|maggies|nmgy|^fnu|^f(?=_|\d+$)"),
    "magnitude": re.compile(r"magnitude|mag(?!e|nif)|mpro|^m(?=_)|_m(?=_|$)"),
}
_EXTINCTION = re.compile(r"extinction|(mw_?)?transmission|^ext(?=_)|^a(?=_)")
# Absolute and rest-frame magnitudes were made with the redshift, and would give it away.
_NOT_PHOTOMETRY = re.compile(
    r"abs|rest|radius|rad(_|$)|r[59]0|flag|snr|over|n_?obs|max|lim|frac|excess|chi|ratio|zero|"
    r"weight|thresh|type|depth|fwhm|seeing|size|mask|image|world|gspphot|kcorr"
)
_KNOWN = r"(s?pec(tro|troscopic)?|sp|s|true|obs|helio|cmb|noqso|best)"
REDSHIFT = re.compile(rf"z?{_KNOWN}z?_?(z|redshift)|(z|redshift)_?{_KNOWN}|redshift|z")
# A redshift is secure where its WARNING is 0. The other flags have no common scale.
WARNING = re.compile(r"z_?warn(ing)?(_noqso)?")
QUALITY = re.compile(
    r"(z|z_?spec|spec_?z|redshift)_?(q|qf|qual(ity)?|flags?|flg|conf(idence)?)|"
    r"(q|qf|flag|qual(ity)?)_?(z|z_?spec|spec_?z)|n?q|qop|quality|confidence"
)
ID = re.compile(r"((obj|object|source|galaxy|gal|target|cata)_?)?id|number|name|seq")
REDDENING = re.compile(r"(mw|gal|sfd)?ebv(mw|gal|sfd|sfd98)?")


class Reading(NamedTuple):
    """A name taken apart: modelMagErr_u is an error, of a magnitude, in model, in u."""

    role: str
    kind: Kind | None
    aperture: str
    band: str

    @property
    def filters(self) -> list[str]:
        """The words of the band that are filters' names."""
        return [word for word in self.band.split("_") if _FILTER.fullmatch(word)]


@cache
def reading(name: str) -> Reading:
    rest = re.sub(r"\.(pb|lowres|res|dat|filter)$", "", name.lower())
    role = "extinction" if _EXTINCTION.search(rest) else "error" if _ERROR.search(rest) else "value"
    rest = _ERROR.sub("_", _EXTINCTION.sub("_", rest), 1) if role != "value" else rest
    kind = next((kind for kind, sign in _KINDS.items() if sign.search(rest)), None)
    rest = _KINDS[kind].sub("_", rest) if kind else rest
    aperture = " ".join("".join(found) for found in _APERTURE.findall(rest))
    band = "_".join(re.findall(r"(?<=.)\[\d+\]|[a-z0-9.]+", _APERTURE.sub("_", rest)))
    return Reading(role, kind, aperture, band)


def may_be_photometry(name: str) -> bool:
    return not _NOT_PHOTOMETRY.search(name.lower())


def letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def without_mark(name: str) -> list[str]:
    """The `letters` of the columns whose error this could be: ei, i_err and dI all give i."""
    text = letters(name)
    return [text[: mark.start()] + text[mark.end(1) :] for mark in _MARK.finditer(text)]


def holds_inverse_variance(name: str) -> bool:
    return bool(re.search("ivar|invvar", name.lower()))
