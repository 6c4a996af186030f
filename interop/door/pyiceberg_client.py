"""Takes PyIceberg's hive catalog through a namespace's life, and prints what it sees. Argument: NAMESPACE."""

import sys

import pyarrow as pa
from pyiceberg.catalog import load_catalog
from pyiceberg.types import StringType

SCHEMA = pa.schema([("id", pa.int64())])


def tour(namespace: str) -> None:
    catalog = load_catalog("hive")
    old, new = (namespace, "t"), (namespace, "u")
    catalog.create_namespace(namespace)
    catalog.update_namespace_properties(namespace, updates={"team": "a"})
    print("team", catalog.load_namespace_properties(namespace)["team"])

    table = catalog.create_table(old, SCHEMA)
    for batch in ([1, 2], [3]):
        table.append(pa.table({"id": batch}, SCHEMA))
    with table.update_schema() as update:
        update.add_column("name", StringType())
    print("tables", [name for _, name in catalog.list_tables(namespace)])

    catalog.rename_table(old, new)
    print("exist", catalog.table_exists(old), catalog.table_exists(new))
    rows = catalog.load_table(new).scan().to_arrow()
    print("rows", rows.column_names, sorted(row["id"] for row in rows.to_pylist()))

    catalog.drop_table(new)
    print("tables", catalog.list_tables(namespace))
    catalog.drop_namespace(namespace)
    print("namespace", (namespace,) in catalog.list_namespaces())


if __name__ == "__main__":
    tour(*sys.argv[1:])
