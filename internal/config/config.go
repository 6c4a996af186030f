// Package config defines the configuration file: its schema, defaults and validation.
package config

import (
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

// Config is a whole, valid configuration, with defaults filled in.
type Config struct {
	Listen         string             `yaml:"listen"`
	Data           string             `yaml:"data"`
	State          *credential.Secret `yaml:"state"` // a PostgreSQL URL; nil for SQLite under Data
	DefaultCatalog string             `yaml:"default_catalog"`
	Catalogs       map[string]Catalog `yaml:"catalogs"`
	Storage        []Storage          `yaml:"storage"`
	Kerberos       *Kerberos          `yaml:"kerberos"`
	Renewal        Renewal            `yaml:"renewal"`
	Commit         Commit             `yaml:"commit"`
	Cache          Cache              `yaml:"cache"`
	Limits         Limits             `yaml:"limits"`
	Log            Log                `yaml:"log"`
	Tracing        Tracing            `yaml:"tracing"`
	Security       `yaml:",inline"`
	Audit          Audit    `yaml:"audit"`
	Recycler       Recycler `yaml:"recycler"`

	// StateIsBlank says that the file has the key state with no value, which may be a template's slip.
	StateIsBlank bool `yaml:"-"`
}

// Commit governs writes whose outcome is in doubt.
type Commit struct {
	SettleTimeout Duration `yaml:"settle_timeout"`
	Lease         Duration `yaml:"lease"`
	KeyLifetime   Duration `yaml:"key_lifetime"`
	KeepSettled   Duration `yaml:"keep_settled"`
}

func (c Commit) validate(r *report) {
	atLeast(r, "commit.settle_timeout", c.SettleTimeout, 100*time.Millisecond)
	atLeast(r, "commit.lease", c.Lease, 100*time.Millisecond)
	atLeast(r, "commit.key_lifetime", c.KeyLifetime, time.Second)
}

// Cache bounds what is kept in memory.
type Cache struct {
	MaxSize Size `yaml:"max_size"`
	// UnannouncedTTL is the life of an entry that can change without an event.
	UnannouncedTTL Duration `yaml:"unannounced_ttl"`
}

// Log says what is logged, and how.
type Log struct {
	Level  slog.Level `yaml:"level"`
	Format string     `yaml:"format"`
}

// Defaults that flags describe too.
const (
	DefaultListen = "127.0.0.1:8181"
	DefaultData   = "./lakegate-data"
)

func (c *Config) setDefaults() {
	c.Listen = DefaultListen
	c.Data = DefaultData
	c.Renewal.setDefaults()
	c.Recycler.setDefaults()
	c.Commit = Commit{
		SettleTimeout: Duration(30 * time.Second),
		Lease:         Duration(5 * time.Second),
		KeyLifetime:   Duration(30 * time.Minute),
		KeepSettled:   Duration(7 * 24 * time.Hour),
	}
	c.Cache = Cache{MaxSize: 512 * MiB, UnannouncedTTL: Duration(30 * time.Second)}
	c.Limits.setDefaults()
	c.Tracing.setDefaults()
	c.Log = Log{Level: slog.LevelInfo, Format: "text"}
}

// Flags are the settings of the command line, which outrank the file's. Empty means not given.
type Flags struct {
	Listen, Data string
	// HMS and Location describe the only catalog, when the file has none.
	HMS      []string
	Location string
}

// Load reads the file at path, if path is not empty. It reports every mistake, each with its line.
func Load(path string, flags Flags) (*Config, error) {
	text, err := read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, flags)
}

// Reload is [Load] for a server that is running. It refuses an empty file, which
// is more likely one that is being saved than a wish to drop every catalog and grant.
func Reload(path string, flags Flags) (*Config, error) {
	text, err := read(path)
	if err != nil {
		return nil, err
	}
	if path != "" && len(text) == 0 {
		return nil, errs.Invalid.Errorf("%s is empty: to go back to the defaults, write {} in it", path)
	}
	return Parse(path, text, flags)
}

func read(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the config file: %w", err)
	}
	return text, nil
}

// Parse is [Load] for a file that has been read.
func Parse(name string, text []byte, flags Flags) (*Config, error) {
	var c Config
	c.setDefaults()
	r := newReport(name)
	decode(r, text, &c)
	if err := r.err(); err != nil {
		return nil, err // validating half a file would only add noise
	}
	c.applyFlags(r, flags)
	c.validate(r)
	if err := r.err(); err != nil {
		return nil, err
	}
	return &c, nil
}

func (c *Config) applyFlags(r *report, flags Flags) {
	if flags.Listen != "" {
		c.Listen = flags.Listen
		r.setByFlag("listen", "--listen")
	}
	if flags.Data != "" {
		c.Data = flags.Data
		r.setByFlag("data", "--data")
	}
	if len(c.Catalogs) > 0 {
		if flags.HMS != nil || flags.Location != "" {
			r.addf("catalogs", "is set, so --hms and --location cannot be: describe every catalog in the file")
		}
		return
	}

	name, only := "lake", Catalog{Type: Native, Location: flags.Location}
	only.setDefaults()
	if flags.HMS != nil {
		name, only.Type, only.URI = "hive", HMS, flags.HMS
	}
	c.Catalogs = map[string]Catalog{name: only}
	r.setByFlag("catalogs."+name+".uri", "--hms")
	r.setByFlag("catalogs."+name+".location", "--location")
}

// validate checks c, and fills in the defaults that depend on other keys.
func (c *Config) validate(r *report) {
	c.validateListeners(r)
	if c.Data == "" {
		r.addf("data", "must not be empty")
	}
	c.validateState(r)
	c.validateCatalogs(r)
	c.validateKerberos(r)
	c.Commit.validate(r)
	c.validateStorage(r)
	c.validateSecurity(r)
	c.validateGrants(r)
	c.validateRecycler(r)
	positive(r, "cache.unannounced_ttl", c.Cache.UnannouncedTTL)
	c.Limits.validate(r)
	c.Tracing.validate(r)
	oneOf(r, "log.format", c.Log.Format, "text", "json")
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}
