"""The big surveys' catalogues, as their published schemas name the columns. Case is ignored."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Survey:
    """In a column's name, `{0}` stands for the band, and `{1}` for its place in a vector.

    curves:     each band's curve, or "" if annzplus has none.
    columns:    the value and its error for each way of measuring, the best for colours first.
    marks:      if other catalogues use those names too, columns of which one must be there, with
                the only values that it may hold, if that matters.
    unit:       of the fluxes, or their zero point.
    extinction: each band's own column. Where that is absent, `reddening` is the column of E(B-V).
                Neither applies to columns that are named dered or corrected.
    local_id:   a column that looks like an ID, but repeats from one file to the next.
    """

    name: str
    curves: Mapping[str, str]
    columns: tuple[tuple[str, str], ...]
    marks: Mapping[str, tuple[str | int, ...]] = field(default_factory=dict)
    unit: str | float | None = None
    extinction: str = ""
    reddening: str = ""
    ids: tuple[str, ...] = ()
    local_id: str = ""
    position: tuple[str, ...] = ()
    note: str = ""


def _curves(curve: str, bands: Iterable[str], band: str = "{}") -> dict[str, str]:
    return {band.format(one): curve.format(one) for one in bands}


def _any_of(*columns: str) -> dict[str, tuple[str | int, ...]]:
    return dict.fromkeys(columns, ())


# Some archives put the name of the table before each column's.
TABLE_PREFIXES = ("mer_", "forced_")

_RUBIN = Survey(
    "Rubin's Object table",
    _curves("lsst2023-{}", "ugrizy"),
    tuple(
        (f"{{0}}_{way}{kind}", f"{{0}}_{way}{kind}Err")
        for kind in ("Flux", "Mag")
        for way in ("gaap1p0", "gaapOptimal", "cModel", "sersic", "kron", "psf")
    ),
    unit="nJy",
    reddening="ebv",
    ids=("objectId",),
    position=("coord_ra", "coord_dec"),
)
_EUCLID = Survey(
    "Euclid's MER catalogue",
    _curves("decam_{}", "ugriz", "{}_EXT_DECAM")
    | _curves("lsst2023-{}", "ugriz", "{}_EXT_LSST")
    | _curves("cfht_megacam-{}", "ur", "{}_EXT_MEGACAM")
    | _curves("hsc2017-{}", "gz", "{}_EXT_HSC")
    | _curves("panstarrs_{}", "iz", "{}_EXT_PANSTARRS")
    | _curves("Euclid-{}", ("VIS", "Y", "J", "H")),
    tuple(
        (f"FLUX_{{0}}_{way}", f"FLUXERR_{{0}}_{way}")
        for way in (*(f"{width}FWHM_APER" for width in (2, 1, 3, 4)), "SERSIC", "TEMPLFIT")
    ),
    marks=_any_of("OBJECT_ID", "RIGHT_ASCENSION", "FLUX_VIS_2FWHM_APER", "FLUX_Y_TEMPLFIT"),
    unit="uJy",
    reddening="GAL_EBV",
    ids=("OBJECT_ID",),
    position=("RIGHT_ASCENSION", "DECLINATION"),
    note="The ground-based bands differ between the north and the south.",
)
_WISE = {"W1": "wise_w1", "W2": "wise_w2"}
_LEGACY = Survey(
    "the Legacy Surveys or DESI",
    _curves("decam_{}", "ugriz") | _WISE,
    (("FLUX_{0}", "FLUX_IVAR_{0}"),),
    marks=_any_of("BRICKID", "BRICKNAME", "TARGETID", "LS_ID", "PHOTSYS", "MW_TRANSMISSION_G"),
    unit="nanomaggy",
    extinction="MW_TRANSMISSION_{0}",
    reddening="EBV",
    ids=("TARGETID", "LS_ID"),
    local_id="OBJID",
    position=("TARGET_RA", "TARGET_DEC"),
    note="The curves are DECam's. Rows from the north (PHOTSYS N) need a sample of their own.",
)
_LEGACY_NORTH = replace(
    _LEGACY,
    name="the northern Legacy Surveys or DESI",
    curves={"g": "BASS-g", "r": "BASS-r", "z": "MzLS-z"} | _WISE,
    marks={"PHOTSYS": ("N",), "RELEASE": (4000, 6000, 8001, 9011)},
    note="",
)
_SDSS = Survey(
    "SDSS",
    _curves("sdss_{}0", "ugriz"),
    (
        ("modelFlux_{0}", "modelFluxIvar_{0}"),
        ("dered_{0}", "modelMagErr_{0}"),
        ("modelMag_{0}", "modelMagErr_{0}"),
        ("{0}", "modelMagErr_{0}"),
        ("cModelMag_{0}", "cModelMagErr_{0}"),
        ("petroMag_{0}", "petroMagErr_{0}"),
        ("psfMag_{0}", "psfMagErr_{0}"),
    ),
    marks=_any_of("specObjID", "camcol", "fiberID", "dered_u", "modelMag_u", "modelFlux_u"),
    unit="nanomaggy",
    extinction="extinction_{0}",
    ids=("objID", "bestObjID", "specObjID"),
    local_id="ID",
)
_SDSS_FILES = replace(
    _SDSS,
    columns=(("MODELFLUX[{1}]", "MODELFLUX_IVAR[{1}]"), ("MODELMAG[{1}]", "MODELMAGERR[{1}]")),
    marks={},
    extinction="EXTINCTION[{1}]",
)
_DES_GOLD = Survey(
    "DES",
    _curves("decam_{}", "grizY"),
    (
        ("BDF_FLUX_{0}_CORRECTED", "BDF_FLUX_ERR_{0}_CORRECTED"),
        ("BDF_MAG_{0}_CORRECTED", "BDF_MAG_ERR_{0}"),
        ("SOF_CM_MAG_CORRECTED_{0}", "SOF_CM_MAG_ERR_{0}"),
        ("BDF_FLUX_{0}", "BDF_FLUX_ERR_{0}"),
        ("BDF_MAG_{0}", "BDF_MAG_ERR_{0}"),
        ("SOF_CM_MAG_{0}", "SOF_CM_MAG_ERR_{0}"),
    ),
    unit=30.0,
    reddening="EBV_SFD98",
    ids=("COADD_OBJECT_ID",),
)
_DES = replace(
    _DES_GOLD,
    columns=(
        ("MAG_AUTO_{0}_DERED", "MAGERR_AUTO_{0}"),
        ("MAG_AUTO_{0}", "MAGERR_AUTO_{0}"),
        ("FLUX_AUTO_{0}", "FLUXERR_AUTO_{0}"),
    ),
    marks=_any_of("COADD_OBJECT_ID"),
)
_HSC = Survey(
    "HSC",
    _curves("hsc2017-{}", "grizy"),
    tuple(
        (f"{{0}}_cmodel_{kind}", f"{{0}}_cmodel_{kind}{error}")
        for kind in ("flux", "mag")
        for error in ("err", "sigma")
    ),
    unit="nJy",
    extinction="a_{0}",
    ids=("object_id",),
)
_KIDS = Survey(
    "KiDS",
    dict.fromkeys(("u", "g", "r", "i", "i1", "i2"), "")
    | _curves("vista_vircam_{}", ("Z", "Y", "J", "H", "Ks")),
    (("MAG_GAAP_{0}", "MAGERR_GAAP_{0}"),),
    # DR3's column. Later releases list EXTINCTION_u and so on, but have applied them.
    extinction="EXT_SFD_{0}",
    ids=("ID",),
    position=("RAJ2000", "DECJ2000"),
    note="From DR4 on, MAG_GAAP is corrected for dust. OmegaCAM's curves must come from files.",
)
_COSMOS = Survey(
    "COSMOS2020",
    _curves("galex_{}", ("FUV", "NUV"), "GALEX_{}")
    | _curves("cfht_megacam-{}", ("u", "ustar"), "CFHT_{}")
    | _curves("hsc2017-{}", "grizy", "HSC_{}")
    | _curves("subaru_suprimecam_ia{}", ("427", "464", "505", "574", "709", "827"), "SC_IB{}")
    | _curves("subaru_suprimecam_ia{}", ("484", "527", "624", "679", "738", "767"), "SC_IA{}")
    | _curves("vista_vircam_{}", ("Y", "J", "H", "Ks"), "UVISTA_{}")
    | _curves("spitzer_irac_ch{}", "12", "IRAC_CH{}"),
    tuple(
        (f"{{0}}_{kind}{way}", f"{{0}}_{kind}ERR{way}")
        for way in ("_APER2", "_APER3", "")
        for kind in ("FLUX", "MAG")
    ),
    marks=_any_of("EBV_MW", "FLAG_COMBINED", "lp_zBEST", "UVISTA_Ks_FLUX", "UVISTA_Ks_FLUX_APER2"),
    unit="uJy",
    reddening="EBV_MW",
    ids=("ID",),
    position=("ALPHA_J2000", "DELTA_J2000"),
    note="CLASSIC's IRAC and GALEX are total fluxes. To add them, apply total_off2 to the others.",
)

# The first that fits is taken.
SURVEYS = (
    *(_RUBIN, _EUCLID, _LEGACY_NORTH, _LEGACY, _SDSS_FILES, _SDSS),
    *(_DES_GOLD, _DES, _HSC, _KIDS, _COSMOS),
)
