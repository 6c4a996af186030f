package iceberg

import (
	"encoding/base64"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/jsondec"
)

// A table carries these without looking inside. They are decoded only so that
// it never carries one that a client cannot read.

type statisticsFile struct {
	SnapshotID int64          `json:"snapshot-id" jsondec:"required"`
	Path       string         `json:"statistics-path" jsondec:"required"`
	Size       int64          `json:"file-size-in-bytes" jsondec:"required"`
	FooterSize int64          `json:"file-footer-size-in-bytes" jsondec:"required"`
	Blobs      []blobMetadata `json:"blob-metadata" jsondec:"required"`
	Unknown    jsontext.Value `json:",embed"`
}

type blobMetadata struct {
	Type           string            `json:"type" jsondec:"required"`
	SnapshotID     int64             `json:"snapshot-id" jsondec:"required"`
	SequenceNumber int64             `json:"sequence-number" jsondec:"required"`
	Fields         []int32           `json:"fields" jsondec:"required"`
	Properties     map[string]string `json:"properties,omitempty"`
	Unknown        jsontext.Value    `json:",embed"`
}

type partitionStatisticsFile struct {
	SnapshotID int64          `json:"snapshot-id" jsondec:"required"`
	Path       string         `json:"statistics-path" jsondec:"required"`
	Size       int64          `json:"file-size-in-bytes" jsondec:"required"`
	Unknown    jsontext.Value `json:",embed"`
}

type encryptionKey struct {
	ID          string            `json:"key-id" jsondec:"required"`
	Metadata    string            `json:"encrypted-key-metadata" jsondec:"required"`
	EncryptedBy *string           `json:"encrypted-by-id,omitzero"`
	Properties  map[string]string `json:"properties,omitempty"`
	Unknown     jsontext.Value    `json:",embed"`
}

func (k *encryptionKey) Finish() error {
	encoding := base64.RawStdEncoding
	if strings.HasSuffix(k.Metadata, "=") {
		encoding = base64.StdEncoding
	}
	// Go skips line breaks, and Java does not.
	if _, err := encoding.DecodeString(k.Metadata); err != nil || strings.ContainsAny(k.Metadata, "\r\n") {
		return jsondec.At("encrypted-key-metadata", invalid("is not base64"))
	}
	return nil
}
