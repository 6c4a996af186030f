package config

import "time"

// Limits bound input, and what the process holds at once. Sizes count after decompression.
type Limits struct {
	RequestSize       Size `yaml:"request_size"`
	MetadataSize      Size `yaml:"metadata_size"`
	ThriftMessageSize Size `yaml:"thrift_message_size"`

	Requests      int      `yaml:"requests"`       // in flight, for each catalog
	RequestMemory Size     `yaml:"request_memory"` // of all requests in flight
	CommitQueue   int      `yaml:"commit_queue"`   // the writes that may wait for one table
	Connections   int      `yaml:"connections"`    // to each listener
	DrainTimeout  Duration `yaml:"drain_timeout"`
}

func (l *Limits) setDefaults() {
	*l = Limits{
		RequestSize: 64 * MiB, MetadataSize: 512 * MiB, ThriftMessageSize: 256 * MiB,
		Requests: 1024, CommitQueue: 512, Connections: 4096, DrainTimeout: Duration(45 * time.Second),
	}
}

func (l *Limits) validate(r *report) {
	positive(r, "limits.request_size", l.RequestSize)
	positive(r, "limits.metadata_size", l.MetadataSize)
	positive(r, "limits.thrift_message_size", l.ThriftMessageSize)
	positive(r, "limits.requests", l.Requests)
	positive(r, "limits.commit_queue", l.CommitQueue)
	positive(r, "limits.connections", l.Connections)
	positive(r, "limits.drain_timeout", l.DrainTimeout)
	if l.RequestMemory == 0 { // one catalog gets half, which must hold its largest request
		l.RequestMemory = max(512*MiB, 2*l.RequestSize, 2*l.ThriftMessageSize)
	}
}
