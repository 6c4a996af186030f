package connect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Settings are one engine's.
type Settings struct {
	Engine string `json:"engine"`
	// Text is all the rest, ready to paste.
	Text         string   `json:"text"`
	Notes        []string `json:"notes"`
	Placeholders []string `json:"placeholders"`
	Blocks       []Block  `json:"blocks"`
}

// Block is the settings of one thing that the engine has.
type Block struct {
	Kind       Kind       `json:"kind"`
	Name       string     `json:"name,omitempty"`    // the engine's
	Catalog    string     `json:"catalog,omitempty"` // lakegate's
	Properties Properties `json:"properties"`
}

// Kind is what a [Block] configures.
type Kind string

// The values of [Kind].
const (
	CatalogBlock Kind = "catalog"
	SessionBlock Kind = "session" // Spark's
	SecretBlock  Kind = "secret"  // DuckDB's
)

// Property is one setting, unquoted.
type Property struct{ Key, Value string }

// Properties keep the order in which they are best read. In JSON they are an object.
type Properties []Property

// set leaves out an empty value.
func (p *Properties) set(key, value string) {
	if value != "" {
		*p = append(*p, Property{key, value})
	}
}

// MarshalJSONTo implements [json.MarshalerTo].
func (p Properties) MarshalJSONTo(enc *jsontext.Encoder) error {
	object := make(map[string]string, len(p))
	for _, property := range p {
		object[property.Key] = property.Value
	}
	return json.MarshalEncode(enc, object, json.Deterministic(true))
}

// The placeholders, for what lakegate does not know or must not tell.
const (
	clientID        = "<CLIENT_ID>"
	clientSecret    = "<CLIENT_SECRET>"
	tokenURL        = "<TOKEN_URL>"
	scope           = "<SCOPE>"
	accessKeyID     = "<ACCESS_KEY_ID>"
	secretAccessKey = "<SECRET_ACCESS_KEY>"
	principal       = "<PRINCIPAL>"
	keytab          = "<KEYTAB>"
	trustStore      = "<TRUST_STORE>"
	trustPassword   = "<TRUST_STORE_PASSWORD>"
)

var placeholders = []string{clientID, clientSecret, tokenURL, scope, accessKeyID, secretAccessKey, principal, keytab, trustStore, trustPassword}

func (s *Settings) add(t target, p Properties) {
	s.Blocks = append(s.Blocks, Block{Kind: CatalogBlock, Name: t.alias, Catalog: t.Name, Properties: p})
}

// notef adds a note, once.
func (s *Settings) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.Notes, note) {
		s.Notes = append(s.Notes, note)
	}
}

// finish fills in Placeholders and Text.
func (s *Settings) finish(e engine) {
	var body, text strings.Builder
	e.write(&body, s.Blocks)
	for _, placeholder := range placeholders {
		if strings.Contains(body.String(), placeholder) {
			s.Placeholders = append(s.Placeholders, placeholder)
		}
	}
	if len(s.Placeholders) > 0 {
		// Without the brackets, or replacing each throughout would copy a secret into the comment.
		s.notef("Fill in the placeholders: %s.", strings.NewReplacer("<", "", ">", "").Replace(strings.Join(s.Placeholders, ", ")))
	}
	for _, note := range s.Notes {
		writeComment(&text, e.comment, note)
	}
	s.Text = text.String() + body.String()
}
