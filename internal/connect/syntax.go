package connect

import (
	"fmt"
	"strings"
)

const commentWidth = 100

// writeComment wraps a note. No line break in it survives, so none can end the comment.
func writeComment(w *strings.Builder, marker, note string) {
	line := marker
	for word := range strings.FieldsSeq(note) {
		if line != marker && len(line)+1+len(word) > commentWidth {
			fmt.Fprintln(w, line)
			line = marker + "  "
		}
		line += " " + word
	}
	fmt.Fprintln(w, line)
}

var propertyEscapes = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)

// writeProperties writes the lines of a Java properties file.
func writeProperties(w *strings.Builder, p Properties) {
	for _, property := range p {
		fmt.Fprintf(w, "%s=%s\n", property.Key, propertyEscapes.Replace(property.Value))
	}
}

// enclose quotes text as SQL does, where a mark within is doubled.
func enclose(mark, text string) string {
	return mark + strings.ReplaceAll(text, mark, mark+mark) + mark
}

func literal(text string) string { return enclose("'", text) }

// writeStatement writes a statement that ends in a list of options, one to a line.
func writeStatement(w *strings.Builder, head string, p Properties, option func(Property) string) {
	options := make([]string, len(p))
	for i, property := range p {
		options[i] = "  " + option(property)
	}
	fmt.Fprintf(w, "\n%s (\n%s\n);\n", head, strings.Join(options, ",\n"))
}
