package admin

// Status is the reply to GET /admin/v1/status. It tells of the replica that answers, and asks no source.
type Status struct {
	Catalogs []CatalogStatus `json:"catalogs"` // in the order of their names
	Cache    Memory          `json:"cache"`
}

// Memory is how full the cache is that all catalogs share.
type Memory struct {
	SizeBytes int64 `json:"size_bytes"`
	MaxBytes  int64 `json:"max_bytes"`
}

// CatalogStatus is how one catalog is served.
type CatalogStatus struct {
	Name         string       `json:"name"`
	Type         string       `json:"type"`
	ReadOnly     bool         `json:"read_only"`
	ThriftListen string       `json:"thrift_listen"`
	Cache        *CacheStatus `json:"cache,omitzero"` // only on a metastore
}

// CacheStatus is how a metastore's cache is doing. The counts are since the start.
type CacheStatus struct {
	Consistency string `json:"consistency"`
	Caching     bool   `json:"caching"`
	Reason      string `json:"reason"` // why not

	// Cursor and LagSeconds are null until the events have been read once.
	Cursor     *int64   `json:"cursor"`
	LagSeconds *float64 `json:"lag_seconds"`
	IDsRepeat  bool     `json:"ids_repeat"`
	WindowOpen bool     `json:"window_open"`

	Hits        int64   `json:"hits"`
	Misses      int64   `json:"misses"`
	Bypassed    int64   `json:"bypassed"`
	HitRate     float64 `json:"hit_rate"` // of all three; 0 before the first read
	Flushes     int64   `json:"flushes"`
	Verified    int64   `json:"verified"`
	Differences int64   `json:"differences"`
}
