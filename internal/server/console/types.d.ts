// The types that the modules under web/ share. They are checked, and never served.

/** What an element can hold. A string is always text; false, null and undefined are left out. */
type Content = Node | string | false | null | undefined | Content[];

/** A page loads what it needs, and returns what to show. It is given the query of its address. */
type Page = (query: URLSearchParams, signal: AbortSignal) => Promise<{ title: string; content: Content }>;

type Tone = "good" | "warn" | "bad" | "info" | "plain";

/** The replies of package admin, as far as the console reads them. */
declare namespace Api {
  interface Replies {
    whoami: Caller;
    status: Status;
    objects: { objects: Entry[]; total: number; next?: string };
    search: { objects: Entry[]; cut_short?: string; failures: { name: string; error: string }[] };
    table: Table;
    commits: { commits: Commit[] };
    dropped: { tables: DroppedTable[] };
    jobs: { jobs: Job[]; next?: string };
    "jobs/{id}": Job;
    "jobs/{id}/tables": { tables: Task[] };
  }

  interface Caller {
    name: string;
    groups: string[];
    administers: string[];
  }

  interface Status {
    catalogs: Catalog[];
    cache: { size_bytes: number; max_bytes: number };
    credentials: Credential[];
    reload?: { error?: string };
  }

  interface Catalog {
    name: string;
    type: string;
    read_only: boolean;
    thrift_listen: string;
    cache?: { consistency: string; caching: boolean; reason: string; lag_seconds: number | null; hit_rate: number };
    health: { state: string; error?: string; since?: string };
    doubts: number | null;
  }

  interface Credential {
    kind: string;
    name: string;
    usable: boolean;
    expires_at?: string;
    renewed_at?: string;
    failures: number;
    error?: string;
  }

  interface Entry {
    name: string;
    kind: "catalog" | "namespace" | "table" | "view";
    path: string[];
  }

  interface Table extends Entry {
    uuid: string;
    format_version: number;
    location: string;
    metadata_location: string;
    updated_at: string;
    columns: Column[];
    partitioning: { name: string; transform: string; column: string }[];
    sort_order: { transform: string; column: string; direction: string; null_order: string }[];
    properties: Record<string, string>;
    current_snapshot_id?: string;
    size: Totals;
    refs: Ref[];
    snapshot_count: number;
    snapshots: Snapshot[];
    queries: { dialect: string; sql: string }[];
  }

  interface Column {
    id: number;
    name: string;
    type: string;
    required: boolean;
    identifier?: boolean;
    doc?: string;
    fields?: Column[];
  }

  interface Totals {
    records: number | null;
    data_files: number | null;
    delete_files: number | null;
    bytes: number | null;
  }

  interface Ref {
    name: string;
    type: string;
    snapshot_id: string;
  }

  interface Snapshot {
    id: string;
    parent_id?: string;
    sequence_number: number;
    created_at: string;
    operation: string;
    totals: Totals;
    summary: Record<string, string>;
  }

  interface Commit {
    id: string;
    catalog: string;
    operation: string;
    names: string[];
    state: string;
    evidence: string;
    created_at: string;
  }

  interface DroppedTable {
    name: string;
    uuid: string;
    state: string;
    purge: boolean;
    dropped_at: string;
    kept_until: string;
  }

  interface Job {
    id: string;
    operation: string;
    name: string;
    by?: string;
    apply: boolean;
    state: string;
    table_count: number;
    ended_count: number;
    troubled_count: number;
    file_count: number;
    bytes: number;
    created_at: string;
  }

  interface Task {
    number: number;
    name: string;
    state: string;
    reason?: string;
    file_count: number;
    bytes: number;
  }
}
