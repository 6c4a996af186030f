"""Behind pyIceberg in client_test.go: PROPERTIES write TABLE BATCHES, or PROPERTIES read TABLE..."""

import json
import sys

import pyarrow as pa
from pyiceberg.catalog.rest import RestCatalog

SCHEMA = pa.schema([("id", pa.int64()), ("name", pa.string())])


def write(properties: dict[str, str], name: str, batches: str) -> None:
    warehouse, namespace, table_name = name.split(".")
    catalog = RestCatalog(warehouse, warehouse=warehouse, **properties)
    catalog.create_namespace(namespace)
    table = catalog.create_table((namespace, table_name), SCHEMA)
    for batch in json.loads(batches):
        table.append(pa.Table.from_pylist(batch, SCHEMA))


def read(properties: dict[str, str], *names: str) -> None:
    for name in names:
        warehouse, identifier = name.split(".", 1)
        catalog = RestCatalog(warehouse, warehouse=warehouse, **properties)
        rows = catalog.load_table(identifier).scan().to_arrow().to_pylist()
        print(len(rows), sum(row["id"] * len(row["name"]) for row in rows))


if __name__ == "__main__":
    _, settings, verb, *arguments = sys.argv
    if verb == "write":
        write(json.loads(settings), *arguments)
    else:
        read(json.loads(settings), *arguments)
