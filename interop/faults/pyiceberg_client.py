"""Behind startPyIceberg in engines_test.go: TABLE insert [KEY], or TABLE sum."""

import sys

import pyarrow as pa
from pyiceberg.catalog import load_catalog


def main(name: str, verb: str, key: str = "") -> None:
    headers = {"header.Idempotency-Key": key} if key else {}
    table = load_catalog("lake", **headers).load_table(name)
    if verb == "insert":
        table.append(pa.table({"id": [1]}))
    else:
        print(sum(row["id"] for row in table.scan().to_arrow().to_pylist()))


if __name__ == "__main__":
    main(*sys.argv[1:])
