"""The pipeline that dlt runs, in its own virtual environment."""

import argparse
import os

import dlt
from dlt.sources.sql_database import sql_table

parser = argparse.ArgumentParser()
parser.add_argument("source")
parser.add_argument("target")
parser.add_argument("--lag", type=int, help="read this many seconds again, and merge")
options = parser.parse_args()

to_files = options.target.startswith("file:")
# It saves each run a query for state that the local folder already has.
os.environ["RESTORE_FROM_DESTINATION"] = "false"
os.environ["DATA_WRITER__COMPRESSION"] = "none"
if not to_files:
    # Several files load in parallel. dlt fails on an empty last one, so the rows must be no multiple of this.
    os.environ["DATA_WRITER__FILE_MAX_ITEMS"] = "300000"

orders = sql_table(
    options.source.replace("postgresql:", "postgresql+psycopg2:"),
    "orders",
    backend="connectorx",
    backend_kwargs={"conn": options.source, "return_type": "arrow_stream"},
    incremental=dlt.sources.incremental("updated_at", lag=options.lag),
    write_disposition="merge" if options.lag else "append",
)
destination = dlt.destinations.filesystem if to_files else dlt.destinations.postgres
pipeline = dlt.pipeline("orders", destination=destination(options.target), dataset_name="copy", pipelines_dir="state")
# Parquet reaches PostgreSQL through ADBC, in half the time of CSV.
pipeline.run(orders, loader_file_format="parquet")
