"""Behind TestPyIcebergOnNessie: NESSIE_URI STORAGE_PROPERTIES. Prints what each step leaves."""

import json
import sys

import pyarrow as pa
from pyiceberg.catalog import Catalog, load_catalog
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import CommitFailedException, NoSuchTableError

SCHEMA = pa.schema([("id", pa.int64())])


def rows(*ids: int) -> pa.Table:
    return pa.Table.from_pylist([{"id": i} for i in ids], SCHEMA)


def read(catalog: Catalog, name: str) -> list[int]:
    return sorted(row["id"] for row in catalog.load_table(name).scan().to_arrow().to_pylist())


def tour(gate: Catalog, nessie: Catalog) -> None:
    gate.create_namespace("shop")
    gate.create_table("shop.orders", SCHEMA).append(rows(1, 2))
    print("written", read(gate, "shop.orders"), read(nessie, "sales.orders"))

    stale = gate.load_table("shop.orders")
    nessie.load_table("sales.orders").append(rows(3))
    print("written around", read(gate, "shop.orders"))
    try:
        stale.manage_snapshots().set_current_snapshot(stale.snapshots()[0].snapshot_id).commit()
    except CommitFailedException:
        print("a stale commit is refused")

    # No change of schema, and so no staged create: this Nessie wants a field that PyIceberg has dropped.
    with gate.load_table("shop.orders").transaction() as transaction:
        transaction.set_properties(team="sales")
    print("property", nessie.load_table("sales.orders").properties["team"])

    gate.rename_table("shop.orders", "shop.old")
    print("renamed", read(gate, "shop.old"), gate.table_exists("shop.orders"), gate.list_tables("shop"))

    gate.drop_table("shop.old")
    try:
        gate.load_table("shop.old")
    except NoSuchTableError:
        print("dropped", nessie.list_tables("sales"))


if __name__ == "__main__":
    storage = json.loads(sys.argv[2])
    tour(load_catalog("nessie", **storage), RestCatalog("direct", uri=sys.argv[1], **storage))
