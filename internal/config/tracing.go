package config

// Tracing says where traces go.
type Tracing struct{}

func (t *Tracing) setDefaults() {}

func (t *Tracing) validate(*report) {}
