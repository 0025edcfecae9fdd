import os
import shutil
import sys
from pathlib import Path

import pytest

import rescorer
from rescorer.errors import InputError
from rescorer.formats.blocks import edit_records

pytest.importorskip("pyspark")
pytest.importorskip("pyarrow")
pytestmark = pytest.mark.skipif(not (shutil.which("java") or os.environ.get("JAVA_HOME")), reason="needs Java")

from rescorer.pipelines.shipping import pack, unpack  # noqa: E402
from rescorer.pipelines.spark import correct_column, rescore_column  # noqa: E402

TEXTS = ["We recieved the goverment report.", None, "", "Open the graphana dashboard.", "All is well 🎉"] * 3


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": "local[1]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "4",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = SparkSession.builder.config(map=settings).getOrCreate()
        yield session
        session.stop()


def test_correction_equals_a_single_process(spark, tmp_path):
    (tmp_path / "terms.txt").write_text("Grafana\n")
    rescorer.Profile(always={"dashboard": "board"}).save(tmp_path / "own.toml")
    options = {"fast": True, "glossary": tmp_path / "terms.txt", "profile": tmp_path / "own.toml"}
    expected = rescorer.Corrector(**options).correct_batch(TEXTS)
    frame = spark.createDataFrame(
        [(n, text, [n]) for n, text in enumerate(TEXTS)], "id int, Body string, tags array<int>"
    )
    corrected = correct_column(frame.repartition(2), "body", **options)
    (tmp_path / "terms.txt").unlink()
    (tmp_path / "own.toml").unlink()
    rows = sorted(corrected.collect())
    assert [row[:3] for row in rows] == [(n, text, [n]) for n, text in enumerate(TEXTS)]
    assert [row.corrected for row in rows] == [result and result.text for result in expected]
    assert [[edit.asDict() for edit in row.edits] for row in rows] == [
        edit_records(r.edits if r else []) for r in expected
    ]
    assert rows[3].corrected == "Open the Grafana board."


def test_rescoring_ships_the_users_model_and_weights_and_keeps_context(spark, tmp_path):
    rescorer.NgramModel.train(["the zorb glows", "a zorb hums", "the blick hums"] * 2, 2, "witten-bell").save(
        tmp_path / "own.arpa"
    )
    rescorer.Weights("nbest", {"first_pass": 1.0, "ngram": 2.0, "repeats": 1.0}).save(tmp_path / "weights.json")
    ranker = rescorer.Rescorer(fast=True, lm=tmp_path / "own.arpa", weights=tmp_path / "weights.json")
    lists = [
        [("the orb glows", -1.0), ("the zorb glows", -1.5)],
        [("a blick hums", -2.0), ("a zorb hums", -2.0)],
        [],
        None,
    ] * 5
    recordings = [f"call {n // 7}" for n in range(len(lists))]
    expected = ranker.rescore_batch(lists, recordings)
    schema = "n int, call string, hypotheses array<struct<text: string, score: double>>"
    frame = spark.createDataFrame(list(zip(range(len(lists)), recordings, lists, strict=True))[::-1], schema)
    rescored = rescore_column(frame, rescorer=ranker, recording="call", order="n")
    for name in ("own.arpa", "weights.json"):  # the workers must not depend on the driver's files
        (tmp_path / name).unlink()
    rows = sorted(rescored.collect())
    assert [[(h.text, h.score) for h in row.ranked] for row in rows] == [
        [(h.text, h.score) for h in r] for r in expected
    ]
    assert [row.corrected for row in rows[:4]] == ["the zorb glows", "a zorb hums", "", None]


def test_a_worker_loads_once_and_runs_the_users_own_scorer(spark):
    class CountsLoads:
        def __init__(self):
            self.loads = 0

        def __setstate__(self, state):
            os.environ["LOADS"] = str(int(os.environ.get("LOADS", "0")) + 1)

        def score(self, texts, context=None):
            return [-100.0 * (text != f"loaded {os.environ['LOADS']}") for text in texts]

    frame = spark.createDataFrame([(["loaded 2", "loaded 1"],)] * 6, "hypotheses array<string>").repartition(3)
    weights = rescorer.Weights("nbest", {"neural": 1.0})
    rows = rescore_column(frame, neural=CountsLoads(), weights=weights).collect()
    assert {row.corrected for row in rows} == {"loaded 1"}


def test_a_neural_models_folder_is_shipped(spark, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "favourite.txt").write_text("b")

    def load(name):
        model = object.__new__(FolderModel)
        model.folder, model.favourite = name, Path(name, "favourite.txt").read_text()
        return model

    class FolderModel(rescorer.NeuralModel):
        """Pickles by its folder, as the pretrained models do."""

        def __reduce__(self):
            return load, (self.folder,)

    FolderModel.__abstractmethods__ = frozenset()
    package = pack(load(str(folder)), spark)
    shutil.rmtree(folder)
    assert spark.sparkContext.parallelize([0], 1).map(lambda _: unpack(package).favourite).collect() == ["b"]


def test_mistakes_are_named_before_any_work(spark):
    frame = spark.createDataFrame([], "id int, hypotheses array<string>")
    with pytest.raises(InputError, match="among id, hypotheses"):
        correct_column(frame, fast=True)
    with pytest.raises(InputError, match="holds int"):
        correct_column(frame, "id", fast=True)
    with pytest.raises(InputError, match="both recording and order"):
        rescore_column(frame, recording="id", fast=True)


TIMES = "timestamp'9999-12-31 23:59:59.999999' far, timestamp'1969-07-20 20:17:40.5' early, 12.5 price"
NESTED = "array(far) list, map('to', far) map, struct(early, price) struct"


@pytest.mark.parametrize(("more", "codec"), [("1 one", "zstd"), ("timestamp_ntz'2020-01-02 03:04:05' local", "none")])
def test_spark_reads_its_own_parquet_after_correction(spark, fast, tmp_path, more, codec):
    import pyarrow.parquet as pq

    frame = spark.sql(f"select *, {NESTED} from (select 'We recieved it.' text, {TIMES}, {more})")
    frame.write.parquet(str(tmp_path / "table"), compression=codec)
    [written] = (tmp_path / "table").glob("*.parquet")
    rescorer.correct_file(fast, written, tmp_path / "out.parquet")
    before, after = (spark.read.parquet(str(path)) for path in (written, tmp_path / "out.parquet"))
    assert after.schema[:-2] == before.schema
    shown = [table.selectExpr(f"string(struct({', '.join(before.columns)}))").first()[0] for table in (before, after)]
    assert shown[0] == shown[1] and "9999-12-31 23:59:59.999999" in shown[1]
    assert tuple(after.selectExpr("corrected", "edits[0].start").first()) == ("We received it.", 3)
    codecs = [pq.read_metadata(path).row_group(0).column(0).compression for path in (written, tmp_path / "out.parquet")]
    assert codecs[0] == codecs[1]
