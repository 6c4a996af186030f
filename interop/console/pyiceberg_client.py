"""Writes the tables that the console shows. Usage: pyiceberg_client.py ODD_NAME"""

import sys
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
from pyiceberg.catalog import Catalog, load_catalog
from pyiceberg.schema import Schema
from pyiceberg.table import Table
from pyiceberg.types import DecimalType, LongType, NestedField, StringType, StructType, TimestamptzType

ADDRESS = StructType(NestedField(6, "city", StringType()), NestedField(7, "country", StringType(), doc="ISO 3166"))
ORDERS = Schema(
    NestedField(1, "order_id", LongType(), required=True, doc="Given by the shop"),
    NestedField(2, "placed_at", TimestamptzType(), doc="When the customer paid"),
    NestedField(3, "region", StringType()),
    NestedField(4, "total", DecimalType(12, 2), doc="In euros, with tax"),
    NestedField(5, "ship_to", ADDRESS),
    identifier_field_ids=[1],
)


def append(table: Table, count: int, branch: str = "main") -> None:
    start = datetime(2026, 1, 1, tzinfo=UTC)
    rows = [
        {
            "order_id": len(table.snapshots()) * 100_000 + n,
            "placed_at": start + timedelta(seconds=n),
            "region": ("emea", "apac")[n % 2],
            "total": Decimal(n * 7919 % 50_000) / 100,
        }
        for n in range(count)
    ]
    table.append(pa.Table.from_pylist(rows, table.schema().as_arrow()), branch=branch)


def head(table: Table) -> int:
    return table.refs()["main"].snapshot_id


def write_orders(catalog: Catalog) -> None:
    table = catalog.create_table("sales.orders", ORDERS, properties={"owner": "checkout"})
    with table.update_spec() as spec:
        spec.add_identity("region")
    append(table, 1200)
    append(table, 2400)
    table.manage_snapshots().create_tag(head(table), "q3-close").create_branch(head(table), "backfill").commit()
    append(table, 1800)
    append(table, 500, "backfill")
    append(table, 3000)
    table.manage_snapshots().create_branch(head(table), "audit").commit()
    append(table, 700, "backfill")
    table.delete("region = 'apac'")
    append(table, 40, "audit")
    append(table, 3600)


def main(odd: str) -> None:
    catalog = load_catalog("lake")
    for namespace in ("sales", "payroll", "wide", "unused"):
        catalog.create_namespace(namespace)
    write_orders(catalog)
    for name in ("sales.customers", "sales.orders_2019", "payroll.salaries"):
        catalog.create_table(name, ORDERS)
    catalog.drop_table("sales.orders_2019")

    schema = Schema(NestedField(1, odd, LongType(), doc=odd))
    table = catalog.create_table(("sales", odd), schema, properties={odd: odd})
    table.append(pa.Table.from_pylist([{odd: 1}], table.schema().as_arrow()), snapshot_properties={odd: odd})
    table.manage_snapshots().create_tag(head(table), odd).commit()
    catalog.create_table(("payroll", odd), schema)
    catalog.drop_table(("payroll", odd))


if __name__ == "__main__":
    main(*sys.argv[1:])
