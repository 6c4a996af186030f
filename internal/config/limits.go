package config

// Limits bound input. Sizes count after decompression.
type Limits struct {
	RequestSize       Size `yaml:"request_size"`
	MetadataSize      Size `yaml:"metadata_size"`
	ThriftMessageSize Size `yaml:"thrift_message_size"`
}

func (l *Limits) setDefaults() {
	*l = Limits{RequestSize: 64 * MiB, MetadataSize: 512 * MiB, ThriftMessageSize: 256 * MiB}
}

func (l Limits) validate(r *report) {
	positive(r, "limits.request_size", l.RequestSize)
	positive(r, "limits.metadata_size", l.MetadataSize)
	positive(r, "limits.thrift_message_size", l.ThriftMessageSize)
}
