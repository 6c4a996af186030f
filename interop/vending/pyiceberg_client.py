"""Behind pyIceberg in fixture_test.go: write|sum TABLE..."""

import sys

import pyarrow as pa
from pyiceberg.catalog import load_catalog
from pyiceberg.table import Table

SCHEMA = pa.schema([("id", pa.int64())])


def vended(table: Table) -> Table:
    """Stops before a library that got no endpoint goes looking for the real cloud."""
    if not any("127.0.0.1" in value for value in table.config.values()):
        sys.exit(f"{table.name()} came with no endpoint")
    return table


def main(verb: str, *names: str) -> None:
    catalog = load_catalog("lake")
    for name in names:
        if verb == "write":
            vended(catalog.create_table(name, SCHEMA)).append(pa.table({"id": [1, 2]}, SCHEMA))
            vended(catalog.load_table(name)).append(pa.table({"id": [3]}, SCHEMA))
        else:
            print(sum(row["id"] for row in vended(catalog.load_table(name)).scan().to_arrow().to_pylist()))


if __name__ == "__main__":
    main(*sys.argv[1:])
