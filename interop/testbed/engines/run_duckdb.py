"""DuckDB behind the line protocol that README.md describes."""

import sys
from importlib.resources import files
from pathlib import Path

import duckdb


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def connect(settings: str) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name in ("avro", "httpfs", "iceberg"):
        package = Path(str(files(f"duckdb_extension_{name}")))
        db.execute(f"LOAD {quote(str(next(package.rglob('*.duckdb_extension'))))}")
    db.execute(Path(settings).read_text())
    return db


def main() -> None:
    db = connect(*sys.argv[1:])
    for sql in sys.stdin:
        try:
            result = db.sql(sql)
            for row in [] if result is None else result.fetchall():
                print("row", *("NULL" if value is None else value for value in row), sep="\t")
            print("ok", flush=True)
        except duckdb.Error as error:
            print("error", " ".join(str(error).split()), sep="\t", flush=True)


if __name__ == "__main__":
    main()
