"""Files as people save them give the clean file's fit, or a message that names the cause."""

import bz2
import gzip
import io
import random
import statistics
import zipfile

import pytest
from conftest import advest, fit

DRAWS = random.Random(1)
ROWS = [(f"{DRAWS.gauss(3, 2):.4f}", str(DRAWS.randrange(100))) for _ in range(60)]


def table(header="x,other", row="{x},{other}", end="\n", mark="."):
    lines = [
        row.format(x=x.replace(".", mark), other=other, i=i + 1)
        for i, (x, other) in enumerate(ROWS)
    ]
    return end.join([header, *lines]) + end


def with_line(number, text):
    lines = table().splitlines()
    return "\n".join([*lines[: number - 1], text, *lines[number - 1 :]])


def fit_text(folder, text, *options):
    (folder / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return fit(folder / "data.csv", "normal", *options)


def refusal(folder, text, *options):
    (folder / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return advest("fit", folder / "data.csv", "--model", "normal", *options, status=2).stderr


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return fit_text(tmp_path_factory.mktemp("clean"), table(), "--outcome", "x")["parameters"]


SEVERAL_COLUMNS = {
    "semicolons and decimal commas": table("x;other", "{x};{other}", mark=","),
    "semicolons and points": table("x;other", "{x};{other}"),
    "tabs": table("x\tother", "{x}\t{other}"),
    "tabs and decimal commas": table("x\tother", "{x}\t{other}", mark=","),
    "quoted decimal commas": table(row='"{x}",{other}', mark=","),
    "a byte-order mark and CRLF": "\ufeff" + table(end="\r\n"),
    "old Mac line ends": table(end="\r"),
    "no last line end": table().strip(),
    "quotes": table('"x","other"', '"{x}","{other}"'),
    "spaces": table(" x , other ", " {x}\u00a0,  {other}"),
    "blank rows": "\n" + table(end="\n\n,\n"),
    "a title": "Survey results\n\n" + table(),
    "a title with a comma and a year": "Survey, 2020\n" + table(),
    "a spreadsheet's title": "Survey;\n;\n" + table("x;other", "{x};{other}", mark=","),
    "Excel's hint": "sep=;\n" + table("x;other", "{x};{other}"),
    "upper case": table("X,OTHER"),
    "empty columns": table("x,other,,", "{x},{other},,"),
    "a minus sign": table().replace("-", "\N{MINUS SIGN}"),
    "gaps in an unused column": table(row="{x},"),
    "one column under a title": "Returns\n" + table("x", "{x}"),
    "notes with a number above": "Source,census\nYear,2020\n\n" + table("name,x", "a{i},{x}"),
    "bars": table("x|other", "{x}|{other}"),
    "aligned by spaces": table("   x    other", " {x:>8}  {other:>4}"),
    "R's write.table": table('"x" "other"', '"{i}" {x} {other}'),
    "R's write.table with tabs": table('"x"\t"other"', '"car {i}"\t{x}\t{other}'),
    "R's write.table with commas": table('"x","other"', '"{i}",{x},{other}'),
    "R's write.table without quotes": table("x\tother", "{i}\t{x}\t{other}"),
    "NumPy's header": table("# x other", "{x} {other}"),
    "NumPy's header with commas": table("# made by a script\n# x,other"),
    "notes that are left off": table("x,other,note").replace(f",{ROWS[3][1]}\n", ",1,odd\n"),
}
ONE_COLUMN = {
    "alone": table("x", "{x}"),
    "no header": table("", "{x}"),
    "decimal commas": table("x", "{x}", mark=","),
    "a title": "Returns\n\n" + table("x", "{x}"),
    "comments and no header": "# one\n# two, three\n" + table("", "a{i},b,{x}"),
    "NumPy's header": table("# x", "{x}"),
    "R's write.table": table('"x"', '"{i}" {x}'),
    "a series of pandas with its index": table(",0", "{i},{x}").replace("\n1,", "\n0,"),
    "NumPy's header, spaces and decimal commas": table("# day x", "2020-01-{i} {x}", mark=","),
    "dates": table("day,again,x", "2020-01-{i},{i}.01.2020,{x}"),
    "semicolons in quotes": table("x,codes", '{x},"{i};0;{other}"'),
    "semicolons in text": table("x,codes", "{x},a;{i};{other}"),
    "stray quotation marks": table("name,x", "a{i},{x}")
    .replace("a9,", '"Big" Al,')
    .replace("a40,", 'Jo "Ace",'),
    "a stray mark beside a quoted field": table("a,b,x", 'a pipe of 5","c, d",{x}'),
    "doubled line ends": table("x", "{x}", end="\r\r\n"),
    "blank lines at the end": table("x", "{x}") + "\n\n",
    "a category called Average": table("grade,x", "Average,{x}").replace("Average", "Good", 50),
    "an empty column": table("x,notes", "{x},"),
    "a semicolon after it": table("x;", "{x};", mark=","),
    "R's row names": table('"","x"', '"{i}",{x}'),
    "text with separators": table("name,x", '"Smith; J.,\nNo. {i}",{x}'),
    "Latin-1 text": table("town,x", "Malm\u00f6,{x}").encode("latin-1"),
}


@pytest.mark.parametrize("kind", SEVERAL_COLUMNS)
def test_a_named_column_is_found(tmp_path, clean, kind):
    assert fit_text(tmp_path, SEVERAL_COLUMNS[kind], "--outcome", "x")["parameters"] == clean


@pytest.mark.parametrize("kind", ONE_COLUMN)
def test_the_only_column_of_numbers_needs_no_name(tmp_path, clean, kind):
    assert fit_text(tmp_path, ONE_COLUMN[kind])["parameters"] == clean


@pytest.mark.parametrize("cell", ["", "NA", "n/a", "NaN", "#N/A", "."])
@pytest.mark.parametrize("line", [2, 30])
def test_a_missing_value_is_refused_with_its_place_or_dropped_with_a_count(
    tmp_path, clean, cell, line
):
    found = fit_text(tmp_path, with_line(line, f"{cell},7"), "--outcome", "x", "--drop-missing")
    assert (found["parameters"], found["dropped"]) == (clean, 1)
    assert "missing value: 1 row" in found["table"]
    message = advest(
        "fit", tmp_path / "data.csv", "--model", "normal", "--outcome", "x", status=2
    ).stderr
    assert f'line {line}, column "x"' in message


@pytest.mark.parametrize("cell", ["Inf", "-inf", "3 kg", "(1.065)", "$5", "<0.1", "-", "#DIV/0!"])
@pytest.mark.parametrize("line", [2, 30])
def test_other_text_is_never_dropped(tmp_path, cell, line):
    message = refusal(tmp_path, with_line(line, f"{cell},7"), "--outcome", "x", "--drop-missing")
    assert f'line {line}, column "x" is "{cell}"' in message
    assert "--drop-missing" not in message


@pytest.mark.parametrize("cell", ["Inf", "3 kg", "(1.5)", "unknown", "#DIV/0!"])
def test_a_bad_first_value_is_not_taken_for_the_header(tmp_path, cell):
    assert "line 2" in refusal(tmp_path, table(f"x\n{cell}", "{x}"), "--drop-missing")


@pytest.mark.parametrize("empty", ['""', ""], ids=["pandas", "spreadsheet"])
def test_empty_cells_of_a_single_column_are_missing_values(tmp_path, clean, empty):
    lines = table("x", "{x}").splitlines()
    for position in (40, 10, 4):
        lines.insert(position, empty)
    text = "\n".join(lines)
    assert 'line 5, column "x" has a missing value' in refusal(tmp_path, text)
    found = fit_text(tmp_path, text, "--drop-missing")
    assert (found["parameters"], found["dropped"]) == (clean, 3)


@pytest.mark.parametrize("count", [800, 200_000])
@pytest.mark.parametrize("cell", ["NA", ""])
def test_numbers_may_follow_a_long_run_of_missing_values(tmp_path, clean, count, cell):
    text = table("name,x" + f"\nnobody,{cell}" * count, "a{i},{x}")
    found = fit_text(tmp_path, text, "--drop-missing")
    assert (found["parameters"], found["dropped"]) == (clean, count)


def test_true_and_false_are_one_and_zero(tmp_path):
    values = [float(x) > 3 for x, _ in ROWS]
    options = ("--method", "mle", "--features", "linear", "--fix", "sd=1")
    found = fit_text(tmp_path, "\n".join(["x", *map(str, values)]).upper(), *options)
    assert found["mean"]["estimate"] == pytest.approx(statistics.mean(values))


@pytest.mark.parametrize("name", ["Income, EUR", "a,b,c"])
def test_a_name_may_have_commas(tmp_path, clean, name):
    assert fit_text(tmp_path, table(f'"{name}",other'), "--outcome", name)["parameters"] == clean


def test_rows_of_bare_separators_are_skipped_with_a_count(tmp_path):
    (tmp_path / "data.csv").write_text(with_line(9, ",\n,") + "\n,\n")
    result = advest("fit", tmp_path / "data.csv", "--model", "normal", "--outcome", "x")
    assert "Skipped 2 empty rows" in result.stderr


NAMED = table("name,x", "a{i},{x}")
TOTAL = sum(float(x) for x, _ in ROWS)
REFUSED = {
    "both called": table("x,x"),
    "with a point": with_line(9, '"1,5",7'),
    "a decimal mark or a thousands separator": table(row='"1,2{other:0>2}",7'),
    "without thousands separators": with_line(9, '"1,234.5",7'),
    "line 9 has 3 fields": with_line(9, "1,5,7"),
    "line 9 has 1 field,": with_line(9, "7"),
    "line 2 has 2 fields": table("x", "{i},{x}"),
    "line 2 has 3 fields": table('"name","x"', '"a{i}",{x}', mark=","),
    "line 9 is never closed": with_line(9, '1.5,"7'),
    "line 10 is never closed, or not before line 41": NAMED.replace("a9,", '"Al,').replace(
        "a40,", '"Jo" B,'
    ),
    "line 10 joins 32 rows": NAMED.replace("a9,", '"Al,').replace("a40,", 'Jo",'),
    "line 10 joins 2 rows": NAMED.replace("a9,", '",').replace("a10,", '",'),
    "is the total of those above": "x\n" + "1.25\n2.5\n" * 40 + "150\n",
    'line 62, column "x" is the total': table("x", "{x}") + f"{TOTAL}\n{TOTAL / 60}\n",
    'line 62, column "x" is the mean': table("x", "{x}") + f"{TOTAL / 60}\n",
    'line 62 is labelled "Total", and line 63 is labelled "Mean"': NAMED + "Total,180\nMean,3\n",
    'line 10 is labelled "Subtotal:"': NAMED.replace("a9,", "Subtotal:,"),
    "numbers other than 0 and 1": with_line(9, "TRUE,7"),
    "UTF-16": table().encode("utf-16"),
    "is constant": table(row="5,{other}"),
    "too few rows": "x\n1\n2\n3\n",
    "no rows of data": "x,other\n",
    "no column of numbers": "",
    "over 2 MiB": table() + '1,"' + "a" * (4 << 20),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_leaves_doubt_is_refused_with_the_cause(tmp_path, cause):
    assert cause in refusal(tmp_path, REFUSED[cause], "--outcome", "x")


# Each has the options that settle it.
DOUBTFUL = {
    "a series of pandas": (table("0", "{x}"), "--header-line", 1),
    "a year alone": (table("2020", "{x}"), "--header-line", 1),
    "a year as the heading": (table("country,2020", "c{i},{x}"), "--header-line", 1),
    "a year below a title": (table("Wages, 2020\n\n2020", "{x}"), "--header-line", 3),
    "a year below a comment": (table("# my data\nname 2020", "a{i} {x}"), "--header-line", 2),
    "a whole number above decimals": (table("name,7", "a{i},{x}"), "--header-line", 1),
    "a title or a bad value": (table("Returns\nx", "{x}"), "--header-line", 2),
    "a code for missing": (NAMED + "b,?\n", "--missing", "?", "--drop-missing"),
    "a firm called Total": (NAMED.replace("a9,", "Total,"), "--keep-totals"),
}


@pytest.mark.parametrize("kind", DOUBTFUL)
def test_a_refusal_names_the_option_that_settles_it(tmp_path, clean, kind):
    text, *options = DOUBTFUL[kind]
    assert options[0] in refusal(tmp_path, text)
    assert fit_text(tmp_path, text, *options)["parameters"] == clean


def test_a_number_may_be_a_code_for_missing(tmp_path, clean):
    found = fit_text(tmp_path, NAMED + "b,-9999.0\n", "--missing=-9999", "--drop-missing")
    assert (found["parameters"], found["dropped"]) == (clean, 1)


def test_a_first_row_may_be_declared_data(tmp_path):
    assert fit_text(tmp_path, table("0", "{x}"), "--header-line", 0)["n"] == len(ROWS) + 1


@pytest.mark.parametrize(("thousands", "decimal"), [(".", "comma"), (",", "point"), (" ", "point")])
@pytest.mark.parametrize("least", [600, 1000])
def test_thousands_are_read_once_the_decimal_mark_is_given(tmp_path, thousands, decimal, least):
    values = [least + 7 * int(other) for _, other in ROWS]
    half = "0,5" if decimal == "comma" else "0.5"
    text = "x;z\n" + "".join(f"{x:,}".replace(",", thousands) + f";{half}\n" for x in values)
    assert "--decimal" in refusal(tmp_path, text, "--outcome", "x")
    found = fit_text(tmp_path, text, "--outcome", "x", "--decimal", decimal, "--method", "mle")
    assert found["mean"]["estimate"] == pytest.approx(statistics.mean(values))


def test_row_names_without_a_heading_are_not_taken_for_whole_parts(tmp_path):
    assert "follow a row's name" in refusal(tmp_path, table("x", "{i},5{other}"))


def test_without_a_header_a_comma_may_be_within_a_number(tmp_path, clean):
    text = table("", "{x}", mark=",")
    assert "may be one number or several" in refusal(tmp_path, text, "--outcome", "column 1")
    assert fit_text(tmp_path, text, "--decimal", "comma")["parameters"] == clean
    options = ("--outcome", "column 2", "--separator", "comma", "--method", "mle")
    found = fit_text(tmp_path, table("", "{i},{other}"), *options)
    assert found["mean"]["estimate"] == pytest.approx(statistics.mean(int(n) for _, n in ROWS))


RIVALS = {
    "two columns of numbers": table(),
    "thousands separators": table("other,x", '{other},"1,234.{i}"'),
    "a currency": table("other,x", "{other},EUR {x}"),
    "percentages": table("other,x", "{other},{x}%"),
    "numbers far down": table("other,x" + "\n1.5,NA" * 5000, "{other},{x}"),
    "words beside a count": table("person,x", "{i},yes"),
    "words beside an id": table("firm_id,x", "{other},yes"),
}


@pytest.mark.parametrize("kind", RIVALS)
def test_no_column_is_chosen_if_another_could_be_meant(tmp_path, kind):
    assert "say with --outcome" in refusal(tmp_path, RIVALS[kind])


@pytest.mark.parametrize("header", ["id,x", ""])
def test_a_number_as_the_name_does_not_make_a_row_the_header(tmp_path, header):
    assert 'no column "2"; it has [' in refusal(tmp_path, table(header, "{i},{x}"), "--outcome", 2)


def test_only_an_outcome_may_be_unobserved(tmp_path):
    message = refusal(tmp_path, table(), "--outcome", "x", "--unobserved", "other")
    assert '--unobserved: "other" is not an outcome' in message


def workbook():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "kind", "reader"),
    [
        (gzip.compress(table().encode(), mtime=0), "gzip", "read_csv"),
        (bz2.compress(table().encode()), "bzip2", "read_csv"),
        (workbook(), "Excel", "read_excel"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", "Excel", "read_excel"),
        (b"<stata_dta><header>\0", "Stata", "read_stata"),
        (b"\x72\x02\x01\0\x02\0", "Stata", "read_stata"),
        (b"PAR1\x15\0", "Parquet", "read_parquet"),
    ],
    ids=range(7),
)
def test_another_kind_of_file_is_named_with_the_way_to_fit_it(tmp_path, content, kind, reader):
    message = refusal(tmp_path, content)
    assert kind in message
    assert f"advest.fit(pandas.{reader}(" in message


def test_a_pipe_is_read_like_a_file(clean):
    assert fit("/dev/stdin", "normal", "--outcome", "x", input=table())["parameters"] == clean


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "data.csv").open("w") as file:
        file.truncate(5 << 30)
    assert "4 GiB" in advest("fit", tmp_path / "data.csv", "--model", "normal", status=2).stderr
