package config

// Security holds the keys that say how callers reach lakegate and prove who they are.
type Security struct {
	PublicURL string `yaml:"public_url"`
	Auth      *Auth  `yaml:"auth"` // nil lets anyone do anything
}

// Auth says who may call.
type Auth struct {
	Grants []Grant `yaml:"grants"`
}

// MetastoreTLS holds the keys for TLS toward a metastore, and on its catalog's Thrift listener.
type MetastoreTLS struct{}

func (c *Config) validateSecurity(*report) {}
