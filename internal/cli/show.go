package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/server/admin"
)

func showCommand() *cobra.Command {
	var (
		c         client
		snapshots int
	)
	cmd := &cobra.Command{
		Use:   "show TABLE",
		Short: "Describe a table or view: its schema, partitioning, snapshots, refs and size",
		Long: `Describe an Iceberg table or view: its schema, partitioning, sort order,
properties, branches and tags, snapshots and size.

Sizes are those that each snapshot's writer recorded. No data file is opened.`,
		Example: `  lakegate show lake.sales.orders
  lakegate show lake.sales.orders --snapshots 500 --json`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			query, err := nameQuery(args[0])
			if err != nil {
				return err
			}
			if snapshots < 0 {
				return usageError{errors.New("--snapshots: must not be negative")}
			}
			query.Set("snapshots", strconv.Itoa(snapshots))
			return show(cmd, &c, http.MethodGet, "table?"+query.Encode(), printDescription)
		},
	}
	c.addFlags(cmd)
	cmd.Flags().IntVar(&snapshots, "snapshots", 20, "list the newest `N` snapshots, beside those that branches and tags name")
	return cmd
}

func printDescription(out io.Writer, t admin.Table) error {
	columns := newTable(out, "COLUMN", "TYPE", "REQUIRED", "ID", "COMMENT")
	addColumns(columns, "", t.Columns)
	properties := newTable(out, "PROPERTY", "VALUE")
	for _, key := range slices.Sorted(maps.Keys(t.Properties)) {
		properties.add(key, t.Properties[key])
	}
	refs := newTable(out, "REF", "TYPE", "SNAPSHOT")
	for _, ref := range t.Refs {
		refs.add(ref.Name, ref.Type, fmt.Sprint(ref.SnapshotID))
	}
	if err := flushAll(overviewOf(out, t), columns, properties, refs, snapshotsOf(out, t)); err != nil {
		return err
	}

	var rest strings.Builder
	if more := t.SnapshotCount - len(t.Snapshots); more > 0 {
		fmt.Fprintf(&rest, "... and %s: add --snapshots %d to list all.\n", count(int64(more), "older snapshot"), t.SnapshotCount)
	}
	for _, q := range t.Queries {
		fmt.Fprintf(&rest, "\n%s\n", paletteOf(out).paint(bold, "QUERY ("+printable(q.Dialect)+")"))
		for line := range strings.Lines(strings.ReplaceAll(q.SQL, "\t", "    ")) {
			fmt.Fprintln(&rest, printable(strings.TrimRight(line, "\r\n")))
		}
	}
	_, err := io.WriteString(out, rest.String())
	return err
}

func overviewOf(out io.Writer, t admin.Table) *table {
	overview := newTable(out)
	add := func(label, value string) {
		if value != "" {
			overview.add(label, value)
			overview.paint(0, bold)
		}
	}
	add("Name", t.Name)
	add("Kind", fmt.Sprintf("%s, format %d", t.Kind, t.FormatVersion))
	add("ID", t.ID)
	add("UUID", t.UUID)
	add("Location", t.Location)
	add("Metadata", t.MetadataLocation)
	add("Updated", t.UpdatedAt.Format(time.RFC3339))
	if t.Kind == admin.KindView {
		return overview
	}
	var partitioning, order []string
	for _, f := range t.Partitioning {
		partitioning = append(partitioning, transformed(f.Transform, f.Column))
	}
	for _, f := range t.SortOrder {
		order = append(order, transformed(f.Transform, f.Column)+" "+f.Direction+" "+strings.ReplaceAll(f.NullOrder, "-", " "))
	}
	add("Partitioning", cmp.Or(strings.Join(partitioning, ", "), "none"))
	add("Sort order", cmp.Or(strings.Join(order, ", "), "none"))
	add("Size", sizeOf(t))
	return overview
}

// transformed writes bucket[16] of id as SQL does: bucket(16, id).
func transformed(transform, column string) string {
	if transform == "identity" {
		return column
	}
	if name, width, ok := strings.Cut(strings.TrimSuffix(transform, "]"), "["); ok {
		return name + "(" + width + ", " + column + ")"
	}
	return transform + "(" + column + ")"
}

func sizeOf(t admin.Table) string {
	if t.CurrentSnapshotID == nil {
		return "empty: the main branch has no snapshot"
	}
	var parts []string
	if t.Size.Bytes != nil {
		parts = append(parts, bytesOf(*t.Size.Bytes))
	}
	add := func(n *int64, noun string) {
		if n != nil {
			parts = append(parts, count(*n, noun))
		}
	}
	add(t.Size.Records, "record")
	add(t.Size.DataFiles, "data file")
	add(t.Size.DeleteFiles, "delete file")
	return cmp.Or(strings.Join(parts, ", "), "unknown: the snapshot's writer recorded none")
}

func addColumns(to *table, indent string, columns []admin.Column) {
	for _, c := range columns {
		required := "no"
		if c.Identifier {
			required = "yes (key)"
		} else if c.Required {
			required = "yes"
		}
		to.add(indent+printable(c.Name), c.Type, required, fmt.Sprint(c.ID), c.Doc)
		addColumns(to, indent+"  ", c.Fields)
	}
}

func snapshotsOf(out io.Writer, t admin.Table) *table {
	list := newTable(out, "SNAPSHOT", "PARENT", "CREATED", "OPERATION", "RECORDS", "FILES", "SIZE")
	for _, s := range slices.Backward(t.Snapshots) {
		list.add(fmt.Sprint(s.ID), orDash(s.ParentID, func(id int64) string { return fmt.Sprint(id) }), s.CreatedAt.Format(time.RFC3339), cmp.Or(s.Operation, "-"),
			orDash(s.Totals.Records, humanize.Comma), orDash(s.Totals.DataFiles, humanize.Comma), orDash(s.Totals.Bytes, bytesOf))
		if t.CurrentSnapshotID != nil && s.ID == *t.CurrentSnapshotID {
			list.paint(0, green)
		}
	}
	return list
}
