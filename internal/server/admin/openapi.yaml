openapi: 3.0.3
info:
  title: lakegate admin API
  version: "1"
  description: |
    What the command line and the console call. Engines use the Iceberg REST protocol, under /v1/, which has a
    specification of its own.

    Each operation's x-needs is the level of grant that it needs, and x-audit is its name in the audit log. A reply may
    gain fields in a later release. A query parameter that is unknown, empty or repeated is refused.
servers:
  - url: /
security:
  - bearer: []
  - {} # a server with no auth section

paths:
  /admin/v1/status:
    get:
      operationId: getStatus
      summary: "Each source's health, freshness and doubts, and each credential's expiry, on the replica that answers"
      x-needs: read
      x-audit: status
      parameters:
        - {name: probe, in: query, description: "Ask each source that has not been heard from in 2 s, and wait 3 s at most", schema: {type: boolean}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/whoami:
    get:
      operationId: getCaller
      summary: Who the token says that the caller is
      x-needs: read
      x-audit: whoami
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Caller"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/connect:
    get:
      operationId: getGateway
      summary: What an engine must know to reach the catalogs
      x-needs: read
      x-audit: connect
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Gateway"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/objects:
    get:
      operationId: listObjects
      summary: "The catalogs, or what is directly in a catalog or namespace: namespaces, then tables, then views"
      x-needs: read
      x-audit: list-objects
      parameters:
        - {$ref: "#/components/parameters/Scope"}
        - {name: limit, in: query, description: The size of a page. Without it there is one page, schema: {type: integer, minimum: 1}}
        - {name: after, in: query, description: The next of the page before, schema: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Entries"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/search:
    get:
      operationId: search
      summary: "The names that hold a text, in any case, the closest first"
      x-needs: read
      x-audit: search
      parameters:
        - {name: q, in: query, required: true, description: "Looked for in the last part of each name, and in one more part for each dot", schema: {type: string}}
        - {$ref: "#/components/parameters/Scope"}
        - {name: limit, in: query, description: More than 1000 counts as 1000, schema: {type: integer, minimum: 1, default: 100}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Matches"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/table:
    get:
      operationId: getTable
      summary: An Iceberg table or view
      x-needs: read
      x-audit: show-table
      parameters:
        - {$ref: "#/components/parameters/Name"}
        - {name: snapshots, in: query, description: "How many of the newest snapshots to list, beside those that refs name", schema: {type: integer, minimum: 0, default: 1000}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Table"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/files:
    get:
      operationId: listFiles
      summary: The data files of a Hive table
      x-needs: read
      x-audit: list-files
      parameters:
        - {$ref: "#/components/parameters/Name"}
        - {name: partition, in: query, description: "Only this one, such as day=1/city=x", schema: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Files"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/refresh:
    post:
      operationId: refresh
      summary: Make every replica forget what it has cached of a name
      x-needs: admin
      x-audit: refresh
      parameters:
        - {$ref: "#/components/parameters/Name"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Refreshed"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/commits:
    get:
      operationId: listCommits
      summary: "The writes that are or were in doubt, oldest first"
      x-needs: admin
      x-audit: list-commits
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Commits"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/commits/{id}/close:
    post:
      operationId: closeCommit
      summary: Note that an abandoned write has been dealt with
      x-needs: admin
      x-audit: close-commit
      parameters:
        - {$ref: "#/components/parameters/ID"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Commit"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/dropped:
    get:
      operationId: listDropped
      summary: "The dropped tables at any depth under a name, newest first"
      x-needs: read
      x-audit: list-dropped
      parameters:
        - {$ref: "#/components/parameters/Scope"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/DroppedTables"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/undrop:
    post:
      operationId: undrop
      summary: Bring back a dropped table
      x-needs: admin
      x-audit: undrop
      parameters:
        - {$ref: "#/components/parameters/Name"}
        - {name: id, in: query, description: "The table's UUID, if several had the name", schema: {type: string}}
        - {name: as, in: query, description: "A new name, in the same catalog", schema: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Undropped"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/check:
    post:
      operationId: check
      summary: Start a job that checks that every file which a table needs is there
      x-needs: read
      x-audit: check
      parameters:
        - {$ref: "#/components/parameters/Name"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/orphans:
    post:
      operationId: reportOrphans
      summary: Start a job that reports the files which no table needs
      x-needs: read
      x-audit: report-orphans
      parameters:
        - {$ref: "#/components/parameters/Name"}
        - {$ref: "#/components/parameters/OlderThan"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/orphans/apply:
    post:
      operationId: deleteOrphans
      summary: Start a job that deletes the files which no table needs
      x-needs: admin
      x-audit: delete-orphans
      parameters:
        - {$ref: "#/components/parameters/Name"}
        - {$ref: "#/components/parameters/OlderThan"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/expire:
    post:
      operationId: reportExpiry
      summary: Start a job that reports the snapshots which are past keeping
      x-needs: read
      x-audit: report-expiry
      parameters:
        - {$ref: "#/components/parameters/Name"}
        - {$ref: "#/components/parameters/OlderThan"}
        - {$ref: "#/components/parameters/Keep"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/expire/apply:
    post:
      operationId: expireSnapshots
      summary: Start a job that removes the snapshots which are past keeping
      x-needs: admin
      x-audit: expire-snapshots
      parameters:
        - {$ref: "#/components/parameters/Name"}
        - {$ref: "#/components/parameters/OlderThan"}
        - {$ref: "#/components/parameters/Keep"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/jobs:
    get:
      operationId: listJobs
      summary: "A page of jobs, newest first"
      x-needs: read
      x-audit: list-jobs
      parameters:
        - {name: before, in: query, description: The next of the page before, schema: {type: string}}
        - {name: unfinished, in: query, description: List all unfinished jobs instead, schema: {type: boolean}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Jobs"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/jobs/{id}:
    get:
      operationId: getJob
      summary: "A job, with its running tasks"
      x-needs: read
      x-audit: show-job
      parameters:
        - {$ref: "#/components/parameters/ID"}
        - {name: wait, in: query, description: "How long to wait for its end, such as 500ms, and 1s at most", schema: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/jobs/{id}/tables:
    get:
      operationId: listTasks
      summary: A page of what a job did to each table
      x-needs: read
      x-audit: show-job
      parameters:
        - {$ref: "#/components/parameters/ID"}
        - {name: after, in: query, description: The last number of the page before, schema: {type: integer, minimum: 0}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Tasks"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/jobs/{id}/tables/{number}/files:
    get:
      operationId: listTaskFiles
      summary: A page of the files that a job reported or deleted for one table
      x-needs: read
      x-audit: show-job
      parameters:
        - {$ref: "#/components/parameters/ID"}
        - {name: number, in: path, required: true, schema: {type: integer, minimum: 1}}
        - {name: from, in: query, description: The next of the page before, schema: {type: integer, minimum: 0}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/TaskFiles"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/jobs/{id}/pause:
    post:
      operationId: pauseJob
      summary: "Stop a job between batches, until it is resumed"
      x-needs: admin
      x-audit: pause-job
      parameters:
        - {$ref: "#/components/parameters/ID"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/jobs/{id}/resume:
    post:
      operationId: resumeJob
      summary: Let a paused job go on
      x-needs: admin
      x-audit: resume-job
      parameters:
        - {$ref: "#/components/parameters/ID"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/jobs/{id}/cancel:
    post:
      operationId: cancelJob
      summary: "Stop a job for good. It needs admin, unless the job is a report of the caller's own"
      x-needs: read
      x-audit: cancel-job
      parameters:
        - {$ref: "#/components/parameters/ID"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/backup:
    post:
      operationId: backup
      summary: "A backup of the state database, for lakegate restore. Its last line is a checksum"
      x-needs: admin
      x-audit: backup
      responses:
        "200": {description: OK, content: {application/x-ndjson: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/v1/openapi.yaml:
    get:
      operationId: getDescription
      summary: This file
      x-needs: read
      x-audit: openapi
      responses:
        "200": {description: OK, content: {application/yaml: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: getMetrics
      summary: "Metrics, as Prometheus reads them"
      x-needs: read
      x-audit: metrics
      responses:
        "200": {description: OK, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: A token from /v1/oauth/tokens or from the OIDC provider}

  parameters:
    Name: {name: name, in: query, required: true, description: "catalog.namespace.table or a prefix of that, with SQL's quotes for odd parts", schema: {type: string}}
    Scope: {name: name, in: query, description: "A catalog or namespace. Without it, the whole server", schema: {type: string}}
    ID: {name: id, in: path, required: true, schema: {type: string}}
    OlderThan: {name: older_than, in: query, description: "A Go duration, such as 72h", schema: {type: string}}
    Keep: {name: keep, in: query, description: "How many snapshots of each branch stay, whatever their age", schema: {type: integer, minimum: 1}}

  responses:
    Error: {description: "A failure, as the Iceberg REST protocol words one", content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}

  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: {$ref: "#/components/schemas/ErrorDetail"}
    ErrorDetail:
      type: object
      required: [message, type, code]
      properties:
        message: {type: string}
        type: {type: string}
        code: {type: integer}
        request_id: {type: string}
    Status:
      type: object
      required: [catalogs, cache, credentials]
      properties:
        catalogs: {type: array, items: {$ref: "#/components/schemas/CatalogStatus"}}
        cache: {$ref: "#/components/schemas/Memory"}
        credentials: {type: array, items: {$ref: "#/components/schemas/Credential"}}
        reload: {$ref: "#/components/schemas/Reload"}
    Memory:
      description: How full the cache is that all catalogs share
      type: object
      required: [size_bytes, max_bytes]
      properties:
        size_bytes: {type: integer, format: int64}
        max_bytes: {type: integer, format: int64}
    Reload:
      description: How the last SIGHUP ended. Only an admin of the whole server is told
      type: object
      required: [at]
      properties:
        at: {type: string, format: date-time}
        error: {type: string, description: "If it is there, the old settings are in force"}
    CatalogStatus:
      type: object
      required: [name, type, read_only, thrift_listen, health, doubts]
      properties:
        name: {type: string}
        type: {type: string, enum: [native, hms, rest]}
        read_only: {type: boolean}
        thrift_listen: {type: string}
        cache: {$ref: "#/components/schemas/CacheStatus"}
        health: {$ref: "#/components/schemas/Health"}
        doubts: {type: integer, nullable: true, description: Writes that are open or abandoned. Null if the state database cannot be read}
    Health:
      description: "How the last call of a catalog's source ended"
      type: object
      required: [state]
      properties:
        state: {type: string, enum: [up, down, unknown]}
        error: {type: string, description: While it is down}
        since: {type: string, format: date-time, description: When it was first seen in this state}
        checked_at: {type: string, format: date-time}
    CacheStatus:
      description: "A metastore's cache. The counts are since the start or the last reload"
      type: object
      required: [consistency, caching, reason, cursor, lag_seconds, ids_repeat, window_open, hits, misses, bypassed, hit_rate, flushes, verified, differences]
      properties:
        consistency: {type: string}
        caching: {type: boolean}
        reason: {type: string, description: Why reads are not cached}
        cursor: {type: integer, format: int64, nullable: true, description: The last event applied}
        lag_seconds: {type: number, nullable: true, description: Since the cache was last known to have every event}
        ids_repeat: {type: boolean}
        window_open: {type: boolean}
        hits: {type: integer, format: int64}
        misses: {type: integer, format: int64}
        bypassed: {type: integer, format: int64}
        hit_rate: {type: number}
        flushes: {type: integer, format: int64}
        verified: {type: integer, format: int64}
        differences: {type: integer, format: int64}
    Credential:
      type: object
      required: [kind, name, usable, failures]
      properties:
        kind: {type: string, enum: [upstream, storage, kerberos, certificate]}
        name: {type: string}
        catalog: {type: string, description: If it serves only one}
        usable: {type: boolean, description: "There is one, and it has neither expired nor been rejected"}
        expires_at: {type: string, format: date-time}
        renewed_at: {type: string, format: date-time}
        failures: {type: integer, description: "Of renewal, since the last success"}
        error: {type: string, description: "Of the last failure, even if a renewal has succeeded since"}
        failed_at: {type: string, format: date-time}
    Caller:
      type: object
      required: [name, groups, administers]
      properties:
        name: {type: string}
        groups: {type: array, items: {type: string}}
        administers: {type: array, items: {type: string}, description: The catalogs on all of which the caller has admin}
    Gateway:
      type: object
      required: [catalogs]
      properties:
        url: {type: string, description: The public_url}
        catalogs: {type: array, items: {$ref: "#/components/schemas/GatewayCatalog"}}
    GatewayCatalog:
      type: object
      required: [name, login, upstream, stores]
      properties:
        name: {type: string}
        login: {type: string, enum: [none, client, provider], description: Where an engine gets its tokens}
        issuer: {type: string}
        upstream: {type: boolean}
        stores: {type: array, items: {$ref: "#/components/schemas/Store"}, description: That of new tables first}
        thrift: {$ref: "#/components/schemas/Door"}
    Store:
      type: object
      required: [scheme, location, path_style, vends, static_keys]
      properties:
        scheme: {type: string}
        location: {type: string}
        endpoint: {type: string}
        region: {type: string}
        path_style: {type: boolean}
        vends: {type: boolean}
        static_keys: {type: boolean}
        anonymous: {type: boolean}
    Door:
      type: object
      required: [listen, tls]
      properties:
        listen: {type: string}
        tls: {type: boolean}
        principal: {type: string}
        protection: {type: array, items: {type: string}}
    Entry:
      type: object
      required: [name, id, kind, path]
      properties:
        name: {type: string, description: "In full, quoted where it must be"}
        id: {type: string, description: "It depends only on the name, so every replica gives the same"}
        kind: {type: string, enum: [catalog, namespace, table, view]}
        path: {type: array, items: {type: string}, description: "The parts of the name, without quotes"}
    Entries:
      type: object
      required: [objects, total]
      properties:
        objects: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        total: {type: integer, description: On all pages}
        next: {type: string}
    Matches:
      description: It is whole only if it has no cut_short and no failures
      type: object
      required: [objects, failures]
      properties:
        objects: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        cut_short: {type: string, description: Why there may be more}
        failures: {type: array, items: {$ref: "#/components/schemas/Failure"}}
    Failure:
      description: A catalog or namespace that could not be searched
      type: object
      required: [name, error]
      properties:
        name: {type: string}
        error: {type: string}
    Table:
      type: object
      required: [name, id, kind, path, uuid, format_version, location, metadata_location, updated_at, columns, partitioning, sort_order, properties, size, refs, snapshot_count, snapshots, queries]
      properties:
        name: {type: string, description: "In full, quoted where it must be"}
        id: {type: string, description: "It depends only on the name, so every replica gives the same"}
        kind: {type: string, enum: [catalog, namespace, table, view]}
        path: {type: array, items: {type: string}, description: "The parts of the name, without quotes"}
        uuid: {type: string}
        format_version: {type: integer}
        location: {type: string}
        metadata_location: {type: string}
        updated_at: {type: string, format: date-time}
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
        partitioning: {type: array, items: {$ref: "#/components/schemas/PartitionField"}}
        sort_order: {type: array, items: {$ref: "#/components/schemas/SortField"}}
        properties: {type: object, additionalProperties: {type: string}}
        current_snapshot_id: {$ref: "#/components/schemas/SnapshotID"}
        size: {$ref: "#/components/schemas/Totals"}
        refs: {type: array, items: {$ref: "#/components/schemas/Ref"}}
        snapshot_count: {type: integer}
        snapshots: {type: array, items: {$ref: "#/components/schemas/Snapshot"}, description: Oldest first}
        queries: {type: array, items: {$ref: "#/components/schemas/Query"}, description: "Of a view's current version"}
    SnapshotID: {type: string, pattern: "^-?[0-9]+$", description: "A 64-bit number, as text so that JavaScript does not round it"}
    Column:
      type: object
      required: [id, name, type, required]
      properties:
        id: {type: integer}
        name: {type: string}
        type: {type: string, description: "A primitive's name, or else struct, list or map"}
        required: {type: boolean}
        identifier: {type: boolean}
        doc: {type: string}
        fields: {type: array, items: {$ref: "#/components/schemas/Column"}, description: "A list has element, and a map has key and value"}
    PartitionField:
      type: object
      required: [name, transform, column]
      properties:
        name: {type: string}
        transform: {type: string}
        column: {type: string}
    SortField:
      type: object
      required: [transform, column, direction, null_order]
      properties:
        transform: {type: string}
        column: {type: string}
        direction: {type: string, enum: [asc, desc]}
        null_order: {type: string, enum: [nulls-first, nulls-last]}
    Totals:
      description: "What a snapshot's writer says that the table then held. Each is null if it does not say"
      type: object
      required: [records, data_files, delete_files, bytes]
      properties:
        records: {type: integer, format: int64, nullable: true}
        data_files: {type: integer, format: int64, nullable: true}
        delete_files: {type: integer, format: int64, nullable: true}
        bytes: {type: integer, format: int64, nullable: true}
    Ref:
      type: object
      required: [name, type, snapshot_id]
      properties:
        name: {type: string}
        type: {type: string, enum: [branch, tag]}
        snapshot_id: {$ref: "#/components/schemas/SnapshotID"}
    Snapshot:
      type: object
      required: [id, sequence_number, created_at, operation, totals, summary]
      properties:
        id: {$ref: "#/components/schemas/SnapshotID"}
        parent_id: {$ref: "#/components/schemas/SnapshotID"}
        sequence_number: {type: integer, format: int64}
        created_at: {type: string, format: date-time}
        operation: {type: string}
        totals: {$ref: "#/components/schemas/Totals"}
        summary: {type: object, additionalProperties: {type: string}}
    Query:
      type: object
      required: [dialect, sql]
      properties:
        dialect: {type: string}
        sql: {type: string}
    Files:
      type: object
      required: [name, id, files]
      properties:
        name: {type: string, description: "In full, quoted where it must be"}
        id: {type: string, description: "It depends only on the name, so every replica gives the same"}
        files: {type: array, items: {$ref: "#/components/schemas/File"}}
    File:
      type: object
      required: [location, size, modified]
      properties:
        partition: {type: string}
        location: {type: string}
        size: {type: integer, format: int64}
        modified: {type: string, format: date-time}
    Refreshed:
      type: object
      required: [name, id, replicas]
      properties:
        name: {type: string, description: "In full, quoted where it must be"}
        id: {type: string, description: "It depends only on the name, so every replica gives the same"}
        replicas: {type: integer, description: That have applied it}
    Commits:
      type: object
      required: [commits]
      properties:
        commits: {type: array, items: {$ref: "#/components/schemas/Commit"}}
    Commit:
      type: object
      required: [id, catalog, operation, names, state, evidence, files, created_at, updated_at, age_seconds]
      properties:
        id: {type: string}
        catalog: {type: string}
        operation: {type: string}
        names: {type: array, items: {type: string}}
        state: {type: string, enum: [open, applied, refused, abandoned, closed]}
        evidence: {type: string}
        files: {type: array, items: {type: string}}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        age_seconds: {type: integer, format: int64}
    DroppedTables:
      type: object
      required: [tables]
      properties:
        tables: {type: array, items: {$ref: "#/components/schemas/DroppedTable"}}
    DroppedTable:
      type: object
      required: [name, uuid, state, purge, metadata_location, dropped_at, kept_until]
      properties:
        name: {type: string}
        uuid: {type: string}
        state: {type: string}
        purge: {type: boolean, description: Whether its files are deleted at kept_until}
        metadata_location: {type: string}
        dropped_at: {type: string, format: date-time}
        kept_until: {type: string, format: date-time}
    Undropped:
      type: object
      required: [name, id, metadata_location]
      properties:
        name: {type: string, description: "In full, quoted where it must be"}
        id: {type: string, description: "It depends only on the name, so every replica gives the same"}
        metadata_location: {type: string}
    Jobs:
      type: object
      required: [jobs]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        next: {type: string}
    Job:
      type: object
      required: [id, operation, name, apply, state, table_count, ended_count, troubled_count, file_count, bytes, created_at]
      properties:
        id: {type: string}
        operation: {type: string, enum: [orphans, expire, check, purge]}
        name: {type: string}
        by: {type: string}
        apply: {type: boolean}
        before: {type: string, format: date-time}
        keep: {type: integer}
        state: {type: string, enum: [running, paused, cancelling, cancelled, done, failed]}
        table_count: {type: integer, format: int64}
        ended_count: {type: integer, format: int64}
        troubled_count: {type: integer, format: int64}
        file_count: {type: integer, format: int64}
        bytes: {type: integer, format: int64}
        created_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time}
        running: {type: array, items: {$ref: "#/components/schemas/Task"}}
    Tasks:
      type: object
      required: [tables]
      properties:
        tables: {type: array, items: {$ref: "#/components/schemas/Task"}}
    Task:
      type: object
      required: [number, name, state, attempts, file_count, bytes, has_record]
      properties:
        number: {type: integer, format: int64}
        name: {type: string}
        state: {type: string, enum: [waiting, running, cancelled, done, skipped, stopped, failed]}
        reason: {type: string}
        expired_snapshots: {type: array, items: {type: integer, format: int64}, description: "These ids are numbers, which JavaScript rounds"}
        expired_refs: {type: array, items: {type: string}}
        checked_files: {type: integer, format: int64}
        newest_whole_snapshot: {type: integer, format: int64}
        progress: {$ref: "#/components/schemas/Progress"}
        attempts: {type: integer, format: int64}
        worker: {type: string}
        file_count: {type: integer, format: int64}
        bytes: {type: integer, format: int64}
        has_record: {type: boolean}
    Progress:
      type: object
      properties:
        step: {type: string}
        done: {type: integer, format: int64}
        total: {type: integer, format: int64}
    TaskFiles:
      type: object
      required: [files]
      properties:
        files: {type: array, items: {$ref: "#/components/schemas/TaskFile"}}
        next: {type: integer, format: int64}
    TaskFile:
      type: object
      required: [location, size, reason, outcome]
      properties:
        location: {type: string}
        size: {type: integer, format: int64, description: It is -1 if unknown}
        reason: {type: string}
        outcome: {type: string}
