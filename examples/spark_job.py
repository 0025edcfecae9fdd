"""Correct a column and rescore N-best lists on Spark. On a cluster, `spark-submit` supplies the session's settings.

Needs: pyspark, pyarrow, pandas
"""

import os
import shutil
import sys

from pyspark.sql import SparkSession

from rescorer.pipelines.spark import correct_column, rescore_column

if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
    print("Spark needs Java 17 or later.")
    sys.exit()

builder = SparkSession.builder.appName("rescorer example")
if "PYSPARK_GATEWAY_PORT" not in os.environ:  # not started by spark-submit, so stay on this machine
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    builder = builder.master("local[1]").config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", "false")

with builder.getOrCreate() as spark:
    tickets = spark.createDataFrame([(1, "We recieved an alert from graphana."), (2, None)], "id int, text string")
    correct_column(tickets, "text", fast=True, glossary=["Grafana"]).select("id", "corrected").show(truncate=False)

    lists = [([("they're is a problem", -1.0), ("there is a problem", -1.2)],)]
    calls = spark.createDataFrame(lists, "hypotheses array<struct<text: string, score: double>>")
    rescore_column(calls, "hypotheses", fast=True).select("corrected").show(truncate=False)
