package cli

import (
	"bufio"
	"io"
	"os"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// terminal returns w if it is one, and otherwise nil.
func terminal(w io.Writer) io.Writer {
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		return w
	}
	return nil
}

// A style is the parameter of an ANSI escape.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// A palette colours text if it is true.
type palette bool

// paletteOf returns colours only for a terminal whose user has not refused them.
func paletteOf(w io.Writer) palette {
	return palette(terminal(w) != nil && os.Getenv("NO_COLOR") == "")
}

func (p palette) paint(s style, text string) string {
	if !p || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// A table prints rows in columns that line up on a terminal. It makes each cell [printable].
type table struct {
	out    io.Writer
	headed bool
	rows   [][]cell
}

type cell struct {
	text  string
	style style
}

// newTable returns a table with the headings, if there are any.
func newTable(out io.Writer, headings ...string) *table {
	t := &table{out: out, headed: len(headings) > 0}
	if t.headed {
		t.add(headings...)
		for i := range headings {
			t.paint(i, bold)
		}
	}
	return t
}

func (t *table) add(texts ...string) {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i].text = printable(text)
	}
	t.rows = append(t.rows, row)
}

// paint gives a style to one cell of the last row.
func (t *table) paint(column int, s style) { t.rows[len(t.rows)-1][column].style = s }

func (t *table) flush() error {
	var widths []int
	for _, row := range t.rows {
		for i, c := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], uniseg.StringWidth(c.text))
		}
	}
	w, colours := bufio.NewWriter(t.out), paletteOf(t.out)
	for _, row := range t.rows {
		var line strings.Builder
		for i, c := range row {
			line.WriteString(colours.paint(c.style, c.text) + strings.Repeat(" ", widths[i]-uniseg.StringWidth(c.text)+2))
		}
		_, _ = w.WriteString(strings.TrimRight(line.String(), " ") + "\n") // Flush reports a failure
	}
	return w.Flush()
}

// flushAll prints first, and after an empty line each of the others that has more than headings.
func flushAll(first *table, others ...*table) error {
	err := first.flush()
	for _, t := range others {
		if err != nil || t.headed && len(t.rows) == 1 {
			continue
		}
		if _, err = io.WriteString(t.out, "\n"); err == nil {
			err = t.flush()
		}
	}
	return err
}
