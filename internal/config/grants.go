package config

// Grant lets a caller do something.
type Grant struct{}

// Audit says where writes and denials are recorded.
type Audit struct{}

func (c *Config) validateGrants(*report) {}
