"""Behind pyIceberg in client_test.go: write TABLE BATCHES, or read TABLE..."""

import json
import sys

import pyarrow as pa
from pyiceberg.catalog import load_catalog

SCHEMA = pa.schema([("id", pa.int64()), ("name", pa.string())])


def write(name: str, batches: str) -> None:
    warehouse, namespace, table_name = name.split(".")
    catalog = load_catalog(warehouse)
    catalog.create_namespace(namespace)
    table = catalog.create_table((namespace, table_name), SCHEMA)
    for batch in json.loads(batches):
        table.append(pa.Table.from_pylist(batch, SCHEMA))


def read(*names: str) -> None:
    for name in names:
        warehouse, identifier = name.split(".", 1)
        catalog = load_catalog(warehouse)
        rows = catalog.load_table(identifier).scan().to_arrow().to_pylist()
        print(len(rows), sum(row["id"] * len(row["name"]) for row in rows))


if __name__ == "__main__":
    _, verb, *arguments = sys.argv
    if verb == "write":
        write(*arguments)
    else:
        read(*arguments)
