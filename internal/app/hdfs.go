package app

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/hdfs"
)

// IsHDFS reports whether location is on HDFS, which needs no entry under storage.
func IsHDFS(location string) bool {
	return strings.HasPrefix(strings.ToLower(location), objstore.SchemeHDFS+":")
}

// withHDFS adds an entry for each HDFS that holds one of the locations and has
// none. If HDFS is in use at all, it reads Hadoop's settings, by which
// locations are resolved from then on.
func withHDFS(stores []config.Storage, locations []string) ([]config.Storage, hdfs.Settings, error) {
	locations = slices.DeleteFunc(slices.Clone(locations), func(l string) bool { return !IsHDFS(l) })
	if len(locations) == 0 && !slices.ContainsFunc(stores, func(s config.Storage) bool { return IsHDFS(s.Prefix) }) {
		return stores, hdfs.Settings{}, nil
	}
	settings, err := hdfs.LoadSettings(os.Getenv("HADOOP_CONF_DIR"))
	if err != nil {
		return nil, hdfs.Settings{}, fmt.Errorf("HADOOP_CONF_DIR: %w", err)
	}
	objstore.UseHDFSNames(settings.Names())
	for _, location := range locations {
		l, err := objstore.ParseLocation(location)
		if err != nil {
			return nil, hdfs.Settings{}, err
		}
		top := l.Store() + "/"
		if !slices.ContainsFunc(stores, func(s config.Storage) bool {
			return objstore.Within(s.Prefix, top) || objstore.Within(s.Prefix, location)
		}) {
			l.Key = ""
			stores = append(slices.Clip(stores), config.Storage{Prefix: top, Location: l})
		}
	}
	return stores, settings, nil
}
