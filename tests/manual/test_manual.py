"""The manual's examples run, its links lead somewhere, and what it quotes is up to date."""

import re

import options_page
import pytest
from pages import FENCE, PAGES, ROOT, TUTORIAL, blocks, commands, follows_tutorial, run_page

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def wording(text):
    """The words without the numbers, whose last digits depend on the processor."""
    return re.sub(r"[-<]?\d[\d.]*(e[-+]\d+)?", "#", text).split()


def check_page(page, folder, names):
    for block, printed in run_page(page, folder, names):
        assert wording(block.text) == wording(printed), f"run ./dev docs; it now prints\n{printed}"
    return names


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    return check_page(TUTORIAL, tmp_path_factory.mktemp("tutorial"), {})


@pytest.mark.parametrize("page", [x for x in PAGES if x != TUTORIAL], ids=lambda page: page.stem)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path, request):
    names = dict(request.getfixturevalue("tutorial")) if follows_tutorial(page) else {}
    check_page(page, tmp_path, names)


def test_the_tutorial_says_what_its_results_show(tutorial):
    from scipy.stats import norm

    first, results = tutorial["first"], tutorial["results"]
    assert first.details["test"]["p_value"] < 0.001
    assert first.pvalues["b_age"] > 0.05
    assert results.details["test"]["p_value"] > 0.05
    lower, upper = results.conf_int().to_numpy().T
    truth = [-45, 1.5, 2.5, -0.03, -12, 15]
    assert ((lower < truth) & (truth < upper)).all()

    def labour_supply(b_kids):
        educ, age, kids = (tutorial[name] for name in ("educ", "age", "kids"))
        u = (-45 + 1.5 * educ + 2.5 * age - 0.03 * age**2 + b_kids * kids) / 15
        return 15 * (u * norm.cdf(u) + norm.pdf(u)).mean(), norm.cdf(u).mean()

    hours, share = (a - b for a, b in zip(labour_supply(-6), labour_supply(-12), strict=True))
    assert f"are {hours:.2f} and {share:.3f}." in TUTORIAL.read_text()
    effect = tutorial["after"] - tutorial["before"]
    assert (abs(effect.estimate - [hours, share]) < 2 * effect.se).all()


def test_the_table_of_options_is_the_codes():
    assert options_page.PAGE.read_text() == options_page.options_page(), "run ./dev docs"


def test_commands_that_are_not_run_still_have_real_flags():
    known = set(re.findall(r"`(--[\w-]+)", options_page.PAGE.read_text())) | {"--help", "--version"}
    lines = [x for page in PAGES for b in blocks(page) if b.language == "sh" for x in commands(b)]
    calls = [found[1] for line in lines if (found := re.search(r"\badvest ([^#|]*)", line))]
    used = {flag for call in calls for flag in re.findall(r"--[\w-]+", call)}
    assert "--model" in used
    assert used <= known


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links(page):
    targets = re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    for target in targets:
        if not target.startswith("https://"):
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@every_page
def test_no_link_is_broken(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {path for path, _ in links(readme)} == {readme}
