import numpy as np
import pytest

from annzplus.errors import UserError
from annzplus.model.roles import ANY_GALAXY, UNKNOWN, ClassRoles, decide_roles

NONE = np.full(600, np.nan)
NEAR, FAR = np.linspace(0.1, 0.7, 600), np.linspace(1, 3, 600)
FALSE = np.r_[0.31, 0.45, 0.52, 0.12, 0.6]


def roles_of(redshifts, unclassed=(), **keys):
    """The names of the classes with redshifts, and of those that are galaxies."""
    sizes = [*map(len, redshifts.values()), len(unclassed)]
    classes = np.repeat([*range(len(redshifts)), UNKNOWN], sizes)
    redshift = np.concatenate([*redshifts.values(), unclassed])
    roles = decide_roles(tuple(redshifts), classes, redshift, **keys)
    return [[roles.names[at] for at in kind] for kind in (roles.with_redshifts, roles.galaxies)]


@pytest.mark.parametrize("others", [0.0, 1e-4, np.nan])
@pytest.mark.parametrize("names", [("GALAXY", "QSO", "STAR"), (0, 1, 2)])
def test_a_few_false_redshifts_do_not_give_stars_a_density(names, others):
    stars = np.append(FALSE, np.full(595, others))
    found = roles_of(dict(zip(names, (NEAR, FAR, stars), strict=True)))
    assert found == [list(names[:2]), [names[0]]]


def test_names_tell_galaxies_from_quasars_and_stars():
    found = roles_of({"BGS": NEAR, "ELG_LOP": FAR, "QSO": NEAR, "starburst": FAR, "MWS_WD": NEAR})
    assert found == [["BGS", "ELG_LOP", "QSO", "starburst"], ["BGS", "ELG_LOP", "starburst"]]


def test_the_config_overrules_names_and_redshifts():
    keys = {"galaxy_classes": ["star"], "star_classes": ["2"]}
    assert roles_of({"star": FAR, "1": NEAR, "2": NEAR}, **keys) == [["star", "1"], ["star"]]
    with pytest.raises(UserError, match=r"`galaxy_classes` names 'galxy'.*'galaxy'"):
        roles_of({"galaxy": NEAR, "star": NONE}, galaxy_classes=["galxy"])


def test_only_templates_give_a_density_to_galaxies_without_redshifts():
    classes = {"galaxy": NONE, "quasar": FAR}
    assert roles_of(classes)[0] == ["quasar"]
    assert roles_of(classes, templates=True)[0] == ["galaxy", "quasar"]


def test_redshifts_with_no_class_are_galaxies_beside_lists_of_stars_and_quasars():
    assert roles_of({"QSO": FAR, "STAR": NONE}, NEAR) == [["QSO", "galaxy"], ["galaxy"]]
    assert roles_of({"LRG": NEAR, "STAR": NONE}, FAR) == [["LRG"], ["LRG"]]


def test_a_row_may_belong_to_the_densities_of_its_possible_classes():
    roles = ClassRoles(("BGS", "LRG", "QSO", "STAR"), (0, 1, 2), (0, 1))
    found = roles.densities_of(np.array([1, 3, UNKNOWN, ANY_GALAXY]))
    assert found.T.tolist() == [[0, 1, 0], [0, 0, 0], [1, 1, 1], [1, 1, 0]]
