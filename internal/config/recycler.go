package config

import (
	"maps"
	"slices"
	"time"
)

const day = 24 * time.Hour

// Recycler governs what is deleted, and when.
type Recycler struct {
	// KeepDropped is how long a dropped table can be undropped, and so how long a purge waits.
	KeepDropped Duration `yaml:"keep_dropped"`
	// MinAge is the age under which no file is taken for an orphan, whoever asks.
	MinAge Duration `yaml:"min_age"`
	// KeepJobs is how long a finished job, and its record of what it deleted, can be read.
	KeepJobs Duration `yaml:"keep_jobs"`
	// Workers is how many tables one process works on at once, for each of purges, policies and commands.
	Workers int `yaml:"workers"`
}

// Maintenance is what the recycler does in a catalog unasked. Zero means never.
type Maintenance struct {
	ExpireEvery  Duration `yaml:"expire_every"`
	OrphansEvery Duration `yaml:"orphans_every"`
}

func (c *Recycler) setDefaults() {
	*c = Recycler{KeepDropped: Duration(7 * day), MinAge: Duration(day), KeepJobs: Duration(30 * day), Workers: 2}
}

func (c *Config) validateRecycler(r *report) {
	atLeast(r, "recycler.keep_jobs", c.Recycler.KeepJobs, time.Minute)
	positive(r, "recycler.workers", c.Recycler.Workers)
	for _, name := range slices.Sorted(maps.Keys(c.Catalogs)) {
		c.Catalogs[name].Maintenance.validate(r, "catalogs."+name+".maintenance")
	}
}

func (m Maintenance) validate(r *report, path string) {
	if m.ExpireEvery != 0 {
		atLeast(r, path+".expire_every", m.ExpireEvery, time.Second)
	}
	if m.OrphansEvery != 0 {
		atLeast(r, path+".orphans_every", m.OrphansEvery, time.Second)
	}
}
