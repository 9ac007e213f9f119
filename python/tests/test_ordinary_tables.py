"""Tables as people keep them give the right answer, no sure answer, or a refusal that names the cause."""

import datetime
import gzip
import io
import json
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from nuclet import DataError, TermClassifier, TermRegressor, load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class Shell:
    """The command, in a folder of its own."""

    def __init__(self, folder):
        self.folder, self.model = folder, folder / "model.nuclet"

    def run(self, *arguments):
        command = [sys.executable, "-m", "nuclet", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=self.folder)

    def file(self, table, name="table.csv", **options):
        if isinstance(table, str):
            (self.folder / name).write_text(table)
        elif isinstance(table, pd.DataFrame):
            table.to_csv(self.folder / name, index=False, **options)
        else:
            return table
        return self.folder / name

    def train(self, table, *options):
        done = self.run("train", self.file(table, "train.csv"), "-o", self.model, *options)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    def predict(self, table, *options):
        done = self.run("predict", self.model, self.file(table), *options)
        assert done.returncode == 0, done.stderr
        return pd.read_csv(io.StringIO(done.stdout), dtype={"label": str}, keep_default_na=False)

    def refusal(self, verb, table):
        arguments = [self.file(table), "-o", self.model] if verb == "train" else [self.model, self.file(table)]
        done = self.run(verb, *arguments)
        assert done.returncode == 1, done.stdout + done.stderr
        return done.stderr

    def explained(self):
        return json.loads(self.run("explain", self.model, "--json").stdout)


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def genotypes(spelling, doses):
    return pd.DataFrame({"a": np.array(spelling)[doses[0]], "b": np.array(spelling)[doses[1]]})


def workbook(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize("model", ["auto", "terms"])
def test_categories_in_another_spelling_are_matched_doubted_or_refused(shell, random, model):
    doses = random.integers(0, 3, (2, 400))
    ill = np.where((doses[0] == 1) ^ (doses[1] == 1), "ill", "well")
    shell.train(genotypes(["AA", "AG", "GG"], doses).assign(outcome=ill), "--model", model)
    fitted = load(shell.model)
    for spelling in (["aa", "ag", "gg"], ["AA", "GA", "GG"], ["A/A", "G/A", "G|G"]):
        rows = shell.predict(genotypes(spelling, doses))
        assert (rows.label == ill).all() and rows.sure.all()
        assert (fitted.predict(genotypes(spelling, doses)) == ill).all()
    for spelling, cause in (([0, 1, 2], "'a' has '0', '1', '2'.*'AA', 'AG', 'GG'"), ([None] * 3, "'a' is empty")):
        frame = genotypes(spelling, doses).assign(other=1)
        assert "column 'a'" in shell.refusal("predict", frame)
        with pytest.raises(DataError, match=cause):
            fitted.predict(frame)
    guessed = pd.DataFrame({"a": ["AG", "AG", None, "TT", None], "b": ["AA", "??", "AA", "GG", "x"]})
    assert list(shell.predict(guessed).sure) == list(fitted.is_sure(guessed)) == [True, False, False, False, False]


def test_a_guessed_cell_costs_sureness_only_where_it_matters(random):
    X = pd.DataFrame(random.normal(size=(2000, 12)), columns=list("abcdefghijkl"))
    fitted = TermClassifier(model="auto").fit(X, X.a + 0.05 * X.b > 0)
    rows = pd.DataFrame(0.0, range(6), X.columns).assign(a=[2, np.nan, 2, 900, 2, 2], b=[0, 0, np.nan, 0, 0, 0])
    rows.iloc[4, 1:], rows.iloc[5, 1:] = np.nan, 50
    assert list(fitted.is_sure(rows)) == list(fitted.is_sure(rows.to_numpy())) == [True, False, True] + [False] * 3


def test_numbers_that_do_not_go_together_are_not_sure_but_a_rare_class_of_outliers_is(shell, random):
    size = random.normal(size=(1000, 1))
    frame = pd.DataFrame(size + 0.2 * random.normal(size=(1000, 4)), columns=list("abcd"))
    shell.train(frame.assign(y=frame.sum(axis=1) > 0))
    assert list(shell.predict("a,b,c,d\n1,1,1,1\n2,-1,2,2\n").sure) == [True, False]
    assert shell.predict(frame[frame.sum(axis=1).abs() > 1]).sure.mean() > 0.99
    frame.loc[:7, "a"] += 4
    shell.train(frame.assign(y=frame.index <= 7))
    assert shell.predict(frame[:8]).sure.mean() > 0.5


def test_missing_cells_that_training_learned_stay_sure_and_are_counted(shell, random):
    x = np.where(np.arange(600) % 3 == 0, np.nan, random.normal(size=600))
    said = shell.train(pd.DataFrame({"x": x, "z": random.normal(size=600), "y": np.isnan(x)}))
    assert "Missing cells: 200 (200 in 'x')" in said
    assert shell.predict("x,z\n" + ",0.5\n" * 12).sure.all()


def test_a_row_without_a_tick_is_an_ordinary_one(random):
    X = pd.DataFrame(np.where(random.random((400, 3)) < 0.3, "x", None), columns=list("abc"))
    assert TermClassifier(model="auto").fit(X, X.notna().any(axis=1)).is_sure(X[X.isna().all(axis=1)]).all()


def test_a_regressor_reports_columns_unlike_its_training(random):
    X = pd.DataFrame({"metres": random.normal(2, 0.1, 200)})
    with pytest.warns(UserWarning, match="unlike those of training.*'metres'"):
        TermRegressor().fit(X, X.metres * 3).predict(X * 100)


def test_a_model_remembers_its_files_decimal_mark(shell, random):
    income = random.integers(1000, 90000, 400)
    german = {"dose": [f"{value:.2f}".replace(".", ",") for value in random.random(400)]}
    german |= {"income": [f"{value:,}".replace(",", ".") for value in income], "rich": income > 40000}
    shell.train(shell.file(pd.DataFrame(german), "german.csv", sep=";"))
    new = shell.file("dose;income\n1;85.000\n1;2.000\n")
    assert list(shell.predict(new).label) == ["True", "False"]
    assert list(load(shell.model).predict(new)) == ["True", "False"]
    assert list(shell.predict("dose,income\n0.5,85000\n").label) == ["True"]
    assert "the point in '85.000'" in shell.refusal("predict", "dose,income\n1,85.000\n")
    assert "the point in '85.000'" in shell.refusal("train", "income;y\n85.000;a\n12.500;b\n")


def test_thousands_are_told_from_whole_numbers_beside_them(shell):
    shell.train("income;y\n" + "950;low\n1.200;mid\n85.000;high\n" * 20)
    assert list(shell.predict("income\n950\n1200\n85000\n").label) == ["low", "mid", "high"]


@pytest.mark.parametrize(
    "classes",
    [["None", "Mild", "Severe"], ["-", "+", "++"], ["1.1", "1.10", "1.2"], ["1.5", "2.5", "None"], [False, True]],
)
def test_a_typed_column_keeps_its_type(shell, random, classes):
    grade = np.arange(300) * len(classes) // 300
    frame = pd.DataFrame({"x": random.normal(size=300) + 20 * grade, "target": np.array(classes)[grade]})
    frame.to_parquet(path := shell.folder / "typed.parquet")
    shell.train(path)
    assert list(shell.predict(path).label.str.lower()) == [str(label).lower() for label in frame.target]


def test_codes_stay_apart(shell, random):
    kind = random.integers(0, 3, 300)
    for codes in (400638133390 + kind, 2**60 + kind, np.array(["1.1", "1.10", "1.100"])[kind]):
        frame, label = pd.DataFrame({"part": codes}), np.where(kind == 1, "b", "a")
        shell.train(frame.assign(label=label))
        assert (shell.predict(frame).label == label).all()
        for table in (frame, pl.from_pandas(frame), pa.Table.from_pandas(frame)):
            assert (TermClassifier().fit(table, label).predict(table) == label).all()
    serial = pd.DataFrame({"stamp": 1_700_000_000_000 + random.integers(0, 5000, 1000)})
    assert TermClassifier(model="auto").fit(serial, late := serial.stamp % 10**6 > 2500).score(serial, late) > 0.98


def test_a_date_is_time_season_and_weekday(shell, random):
    def sales(days):
        day = pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D")
        mean = days / 300 + 4 * np.cos(day.day_of_year / 58.1) + 3 * (day.day_of_week == 5)
        return pd.DataFrame({"day": day, "target": mean + random.normal(0, 0.3, len(days))})

    past, coming = sales(random.integers(0, 1100, 1500)), sales(np.arange(1100, 1400))
    shell.train(past, "--model", "terms")
    names = {tuple(term["columns"]) for term in shell.explained()["terms"]}
    assert names == {("day (days since 2021-01-01)",), ("day (day of year)",), ("day (weekday)",)}
    values = shell.predict(coming).value
    assert np.abs(values - coming.target).mean() < 0.5
    for written in ("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%Y-%m-%dT00:00:00Z"):
        assert (shell.predict(shell.file(coming, date_format=written)).value == values).all()
    assert np.allclose(load(shell.model).predict(coming), values)
    assert "the day or the month" in shell.refusal("predict", "day\n03/04/2024\n")
    assert "holds dates, but data row 2 has 'soon'" in shell.refusal("predict", "day\n2024-01-02\nsoon\n")


@pytest.mark.parametrize("seed", [7, 8, 17, 19])
def test_the_parts_of_a_date_do_not_seem_to_interact(seed):
    random = np.random.default_rng(seed)
    day = pd.Timestamp("2021-01-01") + pd.to_timedelta(days := random.integers(0, 1100, 1500), "D")
    y = days / 300 + 4 * np.cos(day.day_of_year / 58.1) + 3 * (day.day_of_week == 5) + random.normal(size=1500)
    terms = TermRegressor().fit(pd.DataFrame({"day": day, "x": random.normal(size=1500)}), np.array(y)).terms_
    assert [len(term["columns"]) for term in terms] == [1, 1, 1]


def test_percentages_and_money_are_numbers(shell, random):
    price = random.integers(1000, 90000, 400)
    frame = pd.DataFrame({"price": [f"${one:,}" for one in price], "target": [f"{one / 1000:.2f}%" for one in price]})
    shell.train(frame)
    assert np.allclose(shell.predict('price\n"$21,494"\n50000\n').value, [0.21494, 0.5], atol=0.005)
    assert np.allclose(TermRegressor().fit(frame[["price"]], frame.target).predict(frame), price / 1e5, atol=0.001)
    assert "is in €, but was in $" in shell.refusal("predict", "price\n€500\n")
    shell.train(frame[["target", "price"]], "--target", "price")
    assert "was in %" in shell.refusal("predict", "target\n21.5\n")
    assert "has '13'" in shell.refusal("predict", "target\n21.5%\n13\n")
    assert np.allclose(shell.predict("id;target\na;21,5 %\n").value, 21500, rtol=0.02)


@pytest.mark.parametrize("name", ["age", "target"])
def test_whole_years_are_a_regression(shell, random, name):
    x = random.normal(size=2000)
    shell.train(pd.DataFrame({"x": x, name: (50 + 12 * x + random.normal(0, 3, 2000)).astype(int)}))
    assert abs(shell.predict("x\n1\n").value[0] - 61.5) < 1


def test_rows_keep_their_numbers_and_their_identifiers(shell, random):
    x = random.normal(size=200)
    shell.train(
        pd.DataFrame({"order_id": np.arange(200), "a": x, "b": x[::-1], "label": np.where(x > 0, "up", "down")})
    )
    lines = [["order_id", "a", "b"], ["007", 2, 0], [None] * 3, ["=9+x", -2, 0]]
    rows = shell.predict(text := "order_id,a,b\n007,2,0\n,,\n=9+x,-2,0\n,,\n")
    assert list(zip(rows.input, rows.sure, rows.order_id, strict=True)) == [
        (0, True, "007"),
        (1, False, ""),
        (2, True, "'=9+x"),
    ]
    assert list(load(shell.model).predict(shell.file(text))[::2]) == ["up", "down"]
    labelled = shell.file("a,b,label\n2,0,\n,,\n2,0,down\n")
    misread = json.loads(shell.run("evaluate", shell.model, labelled, "--json").stdout)["misread"]
    assert [one["input"] for one in misread] == ["2"]
    lines[3][0] = "x"
    assert list(shell.predict(workbook(shell.folder / "gap.xlsx", lines)).order_id) == ["007", "", "x"]


def test_labels_in_another_spelling_are_one_class(shell, random):
    x = random.normal(size=300)
    frame = pd.DataFrame(
        {"x": x, "label": np.where(x > 0, np.where(x > 1, "Cat", "cat"), np.where(x < -1, "1.0", "1"))}
    )
    assert "'Cat' is taken as the class 'cat'" in shell.train(frame)
    assert shell.explained()["labels"] == ["1", "cat"]
    stopped = frame.assign(label=np.where(x > 0, "CAT.", "1."))
    assert json.loads(shell.run("evaluate", shell.model, shell.file(stopped), "--json").stdout)["accuracy"] > 0.98
    assert load(shell.model).score(frame[["x"]], stopped.label) > 0.98
    assert "'dog', but the model's classes are '1', 'cat'" in shell.refusal("evaluate", frame.assign(label="dog"))


def test_formulas_merged_cells_and_errors_in_a_workbook(shell, random):
    x, path = random.normal(size=200).round(3), shell.folder / "book.xlsx"
    workbook(path, [["dose", "target"], *[[f"={value}*1", "ab"[int(value > 0)]] for value in x]])
    assert "a formula in line 2 has no stored value" in shell.refusal("train", path)
    rows = [["site", "z", "target"], *[["ABCD"[row // 50], x[row], "ab"[row // 50 % 2]] for row in range(200)]]
    shell.train(workbook(path, rows, [f"A{row + 2}:A{row + 51}" for row in range(0, 200, 50)]))
    assert list(shell.predict(path).label) == [row[2] for row in rows[1:]]
    workbook(path, [["dose", "target"], ["#REF!", "a"], [1, "#N/A"], *[[value, "ab"[int(value > 0)]] for value in x]])
    assert "1 in 'dose'" in shell.train(path)
    assert shell.explained()["labels"] == ["a", "b"]


def test_an_index_names_the_rows_and_is_neither_target_nor_input(shell, random):
    x, patients = random.normal(size=200), pd.Index(random.permutation(200) * 7, name="patient")
    pd.DataFrame({"x": x, "y": x > 0}, patients).to_parquet(path := shell.folder / "t.parquet", compression="brotli")
    assert "The target is column 'y'" in shell.train(path)
    assert list(load(shell.model).feature_names_in_) == ["x"]
    assert list(shell.predict(path).patient) == list(patients)


@pytest.mark.parametrize("name", ["line.csv.gz", "line.vcf.gz"])
def test_an_endless_line_is_refused(shell, name):
    (shell.folder / name).write_bytes(gzip.compress(b"1" * 10_000_000) * 300)
    assert "line 1 is longer than the limit" in shell.refusal("train", shell.folder / name)


@pytest.mark.parametrize(("jitter", "model"), [(0, "auto"), (0.03, "auto"), (0.03, "implicit"), (0.03, "nucleus")])
def test_repeated_rows_with_arbitrary_labels_validate_at_chance(shell, random, jitter, model):
    cloud = random.normal(size=(200, 8)).repeat(4, 0) + random.normal(0, jitter, (800, 8))
    frame = pd.DataFrame(cloud, columns=list("abcdefgh")).assign(label=(np.arange(200) % 2).repeat(4))
    assert "600 rows repeat others" in shell.train(frame.sample(frac=1, random_state=0), "--model", model)
    explained = shell.explained()
    low, high = explained["summary"]["validation"]["interval"]
    assert low < 0.5 < high and not explained.get("terms")


@pytest.mark.parametrize(("rows", "columns", "decimals"), [(400, 1, 3), (2000, 1, 3), (5000, 2, 1), (3000, 3, 6)])
def test_close_rows_are_no_copies_where_all_rows_are_close(shell, random, rows, columns, decimals):
    x = random.normal(size=(rows, columns)).round(decimals)
    assert "repeat" not in shell.train(pd.DataFrame(x).add_prefix("c").assign(y=x[:, 0] > 0), "--model", "terms")


def test_levels_and_classes_that_recur_are_not_taken_for_copies(random):
    city = random.choice(40, 2000, p=np.arange(1, 41) / 820)
    X = pd.DataFrame(random.normal(size=(40, 3))[city], columns=["area", "rent", "rain"])
    assert TermClassifier(model="auto").fit(X, y := random.integers(0, 2, 40)[city]).score(X, y) > 0.95
    blobs = random.normal(size=(30, 6)).repeat(8, 0) + random.normal(0, 0.02, (240, 6))
    assert TermClassifier(model="auto").fit(blobs, y := np.arange(30).repeat(8)).score(blobs, y) > 0.95


def test_a_few_groups_with_arbitrary_outcomes_give_no_terms(random):
    site = np.arange(1200) % 12
    X = random.normal(size=(12, 5))[site] + random.normal(size=(1200, 5))
    y = 3 * random.normal(size=12)[site] + random.normal(size=1200)
    assert TermRegressor().fit(X, y, groups=site).terms_ == []
    assert [term["columns"] for term in TermRegressor().fit(X, y + X[:, 2], groups=site).terms_] == [["x2"]]


def test_a_rare_class_that_is_missed_shows_in_the_summary(shell, random):
    is_rare = np.arange(5005) >= 5000
    said = shell.train(pd.DataFrame({"x": random.normal(size=5005) + is_rare, "y": np.where(is_rare, "fault", "fine")}))
    validation = shell.explained()["summary"]["validation"]
    assert (validation["examples"], validation["balanced_accuracy"]) == (5005, 0.5)
    assert validation["baseline"] == pytest.approx(5000 / 5005) and "'fault'" in said


def test_frames_are_matched_by_name_and_masks_are_kept(shell, random):
    X = random.normal(size=(300, 2))
    y = X[:, 0] > 0
    shell.train(pd.DataFrame({"x0": X[:, 0], "x1": X[:, 1], "y": y}))
    assert load(shell.model).score(pd.DataFrame({"x1": X[:, 1], "x0": X[:, 0]}), y.astype(str)) > 0.97
    mixed = pd.DataFrame({"a": X[:, 0], 7: X[:, 1]})
    fitted = TermClassifier().fit(mixed, y)
    for turned in (mixed[[7, "a"]], pa.table({"7": X[:, 1], "a": X[:, 0]})):
        assert fitted.score(turned, y) > 0.97
    masked = np.ma.masked_equal([[3.0, 0], [-999, 0]], -999)
    assert np.array_equal(fitted.predict_proba(masked), fitted.predict_proba(masked.filled(np.nan)))


def drawn_table(random, rows):
    """Columns of every type, each with a share of gaps, and a target that depends on most of them."""
    days, minutes = random.integers(0, 900, (2, rows))
    start = datetime.datetime(int(random.integers(1990, 2040)), 1, 1)
    cells = {
        "day": [start.date() + datetime.timedelta(int(day)) for day in days],
        "moment": [start + datetime.timedelta(minutes=37 * int(minute)) for minute in minutes],
        "wait": [datetime.timedelta(minutes=int(minute)) for minute in random.integers(1, 3000, rows)],
        "flag": (random.random(rows) < 0.5).tolist(),
        "part": (400638133390 + random.integers(0, 4, rows)).tolist(),
        "zip": random.choice(["00123", "01067", "90210"], rows).tolist(),
        "section": random.choice(["1.1", "1.10", "2.3"], rows).tolist(),
        "grade": random.choice(["None", "-", "Mild", "Très grave"], rows).tolist(),
        "dose": random.normal(size=rows).round(int(random.integers(1, 6))).tolist(),
        "count": random.poisson(20, rows).tolist(),
    }
    signs = [days > 450, cells["flag"], np.equal(cells["section"], "1.10"), np.equal(cells["grade"], "None")]
    signs += [np.greater(cells["dose"], 0), minutes > 450, np.greater(cells["wait"], datetime.timedelta(1))]
    for name, share in zip(list(cells), random.choice([0, 0.005, 0.15], len(cells)), strict=True):
        cells[name] = [None if random.random() < share else cell for cell in cells[name]]
    return cells, np.where(np.sum(signs, 0) + random.normal(size=rows) > 3, "yes", "no")


@pytest.mark.parametrize("seed", range(6))
def test_one_table_gives_one_model_from_every_file_and_frame(tmp_path, seed):
    cells, y = drawn_table(np.random.default_rng(seed), 400)
    arrow = pa.table(cells)
    frame = arrow.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get).astype({"grade": "category"})
    frames = [frame, pd.DataFrame(cells), pl.DataFrame(cells), arrow]
    frame.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    frame.assign(y=y).to_parquet(tmp_path / "pandas.parquet")
    pl.DataFrame(cells).with_columns(y=y).write_parquet(tmp_path / "polars.parquet")
    workbook(tmp_path / "t.xlsx", [[*cells, "y"], *zip(*cells.values(), y.tolist(), strict=True)])
    files = sorted(tmp_path.iterdir())

    estimator = TermClassifier(model=["auto", "terms"][seed % 2], random_state=seed)
    wanted = estimator.fit(frame, y).predict_proba(frame)
    assert estimator.score(frame, y) > 0.7
    for table in frames + files:
        assert np.array_equal(estimator.predict_proba(table), wanted), table
    for table, target in [*((table, y) for table in frames), *((file, "y") for file in files)]:
        assert np.array_equal(estimator.fit(table, target).predict_proba(frame), wanted), table
