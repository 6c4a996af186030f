package config

// Recycler governs what is deleted, and when.
type Recycler struct{}

// Maintenance is what the recycler does in a catalog unasked.
type Maintenance struct{}

func (*Recycler) setDefaults() {}

func (c *Config) validateRecycler(*report) {}
