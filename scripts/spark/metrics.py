"""Computes Culprit's count-based metrics from the tables of `culprit export`.

Usage: spark-submit metrics.py TABLES_DIR OUTPUT_DIR
"""

import sys
from statistics import NormalDist

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql

Z95 = NormalDist().inv_cdf(0.975)


def ratio(numerator: Column, denominator: Column) -> Column:
    return sql.when(denominator > 0, numerator / denominator).otherwise(0.0)


def count(runs: DataFrame, observations: DataFrame) -> DataFrame:
    """One row for each predicate that ever held. Value predicates have no `held`."""
    weights = runs.select(
        "run",
        *(
            sql.when(runs.outcome == outcome, runs.weight).otherwise(0).alias(outcome)
            for outcome in ("failing", "passing")
        ),
    )
    totals = weights.agg(
        sql.sum("failing").alias("all_failing"), sql.sum("passing").alias("all_passing")
    )
    held = sql.col("held").cast("long")
    counts = (
        observations.join(weights, "run")
        .groupBy("predicate")
        .agg(
            sql.sum(held * sql.col("failing")).alias("true_failing"),
            sql.sum(held * sql.col("passing")).alias("true_passing"),
            sql.sum("failing").alias("observed_failing"),
            sql.sum("passing").alias("observed_passing"),
        )
    )
    return counts.where("true_failing + true_passing > 0").crossJoin(totals)


def score(counts: DataFrame) -> DataFrame:
    f, s, fo, so, nf, ns = (
        sql.col(f"{which}_{outcome}").cast("double")
        for which in ("true", "observed", "all")
        for outcome in ("failing", "passing")
    )
    rate, context, untrue = f / (f + s), fo / (fo + so), nf + ns - f - s
    importance = (rate - (nf - f) / untrue) * (f + s) / (nf + ns)
    increase = rate - context
    variance = rate * (1 - rate) / (f + s) + context * (1 - context) / (fo + so)
    sensitivity = sql.when(nf == 1, 1.0).otherwise(sql.log(f) / sql.log(nf))
    harmonic_mean = ratio(2 * increase * sensitivity, increase + sensitivity)
    return counts.withColumns(
        {
            "importance": sql.when(untrue > 0, importance).otherwise(0.0),
            "increase": increase,
            "cbi": sql.when(increase > Z95 * sql.sqrt(variance), harmonic_mean).otherwise(0.0),
            "ochiai": ratio(f, sql.sqrt(nf * (f + s))),
            "tarantula": ratio(ratio(f, nf), ratio(f, nf) + ratio(s, ns)),
            "dstar": f * f / sql.greatest(s + nf - f, sql.lit(0.5)),
        }
    )


def main(tables: str, output: str) -> None:
    spark = SparkSession.builder.appName("culprit-metrics").getOrCreate()
    runs, predicates, observations = (
        spark.read.parquet(f"{tables}/{name}.parquet")
        for name in ("runs", "predicates", "observations")
    )
    predicates.join(score(count(runs, observations)), "predicate").write.json(output)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
