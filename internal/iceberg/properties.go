package iceberg

import (
	"maps"
	"strconv"
	"strings"
)

const (
	propFormatVersion     = "format-version"
	propCodec             = "write.metadata.compression-codec"
	propMetadataPath      = "write.metadata.path"
	propPreviousVersions  = "write.metadata.previous-versions-max"
	propDeleteAfterCommit = "write.metadata.delete-after-commit.enabled"
	propViewHistory       = "version.history.num-entries"
	propDropDialect       = "replace.drop-dialect.allowed"
	propGC                = "gc.enabled"
	propEncryptionKey     = "encryption.key-id"
	propMaxSnapshotAge    = "history.expire.max-snapshot-age-ms"
	propMinSnapshots      = "history.expire.min-snapshots-to-keep"
	propMaxRefAge         = "history.expire.max-ref-age-ms"
	propMaxFlinkAge       = "lakegate.expire.max-flink-checkpoint-age-ms"
)

var locationProperties = []string{
	propMetadataPath, "write.data.path", "write.folder-storage.path", "write.object-storage.path",
}

// properties is a map that is shared between versions, and so never modified.
type properties map[string]string

func (p properties) enabled(key string) bool { return strings.EqualFold(p[key], "true") }

func (p properties) integer(key string, fallback int) (int, error) {
	text, ok := p[key]
	if !ok {
		return fallback, nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, invalid("property %s must be an integer, not %q", key, text)
	}
	return int(n), nil
}

// milliseconds reads an age, which cannot be negative.
func (p properties) milliseconds(key string, fallback int64) (int64, error) {
	text, ok := p[key]
	if !ok {
		return fallback, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return 0, invalid("property %s must be a number of milliseconds, not %q", key, text)
	}
	return n, nil
}

// checkFileSettings refuses what would stop any writer from storing metadata.
func (p properties) checkFileSettings() error {
	if codec, ok := p[propCodec]; ok && !strings.EqualFold(codec, "gzip") && !strings.EqualFold(codec, "none") {
		return invalid("property %s must be gzip or none, not %q", propCodec, codec)
	}
	if path, ok := p[propMetadataPath]; ok && path == "" {
		return invalid("property %s must not be empty", propMetadataPath)
	}
	return nil
}

func (p properties) footprint() int {
	const perEntry = 64
	size := 0
	for key, value := range p {
		size += perEntry + len(key) + len(value)
	}
	return size
}

// A propertyEdit copies the properties that it starts from on the first change.
type propertyEdit struct {
	properties
	changed bool
}

func (e *propertyEdit) own() {
	if !e.changed {
		owned := make(properties, len(e.properties))
		maps.Copy(owned, e.properties)
		e.properties, e.changed = owned, true
	}
}

func (e *propertyEdit) set(updates map[string]string) {
	for key, value := range updates {
		e.own()
		e.properties[key] = value
	}
}

func (e *propertyEdit) remove(keys []string) {
	for _, key := range keys {
		e.own()
		delete(e.properties, key)
	}
}
