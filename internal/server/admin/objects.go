package admin

import "time"

// Object is the catalog, namespace or table that a reply is about.
type Object struct {
	Name string `json:"name"`
	ID   string `json:"id"`
}

// Files is the reply to GET /admin/v1/files, in the order of partitions and then of locations.
type Files struct {
	Object
	Files []File `json:"files"`
}

// File is a data file of a Hive table.
type File struct {
	Partition string    `json:"partition,omitempty"`
	Location  string    `json:"location"`
	Size      int64     `json:"size"`
	Modified  time.Time `json:"modified"`
}

// Refreshed is the reply to POST /admin/v1/refresh.
type Refreshed struct {
	Object
	Replicas int `json:"replicas"` // that have applied it: all that are alive
}
